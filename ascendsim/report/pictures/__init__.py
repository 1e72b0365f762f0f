"""One file for each picture. Each draws what it is given, at a size that does not grow with the job."""
