# find_package(ASC) for the simulator: the language ASC, compiled and linked by `ascendsim cc`.
include("${CMAKE_CURRENT_LIST_DIR}/paths.cmake")
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

# Plain C++ that is linked with Ascend C needs ACL's header, and ends up in a shared library.
include_directories(AFTER SYSTEM ${ASCENDSIM_INCLUDE_DIRS})
add_compile_options(-fPIC -fno-omit-frame-pointer)
set(CMAKE_CXX_COMPILE_OPTIONS_PIE -fPIC)
