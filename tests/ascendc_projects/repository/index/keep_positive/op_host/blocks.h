#error the repository has a header of this name, which comes first
