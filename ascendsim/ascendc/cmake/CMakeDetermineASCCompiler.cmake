set(CMAKE_ASC_COMPILER "${CMAKE_CURRENT_LIST_DIR}/ascendsim-cc")
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
find_program(CMAKE_AR ar REQUIRED)
configure_file("${CMAKE_CURRENT_LIST_DIR}/CMakeASCCompiler.cmake.in" "${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake" @ONLY)
