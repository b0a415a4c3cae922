cmake_minimum_required(VERSION 3.19)
project(engine CXX)

foreach(unfit 1000 0.0.1...0.0.2 0.0.1...<0.1)
  find_package(skipstone ${unfit} QUIET)
  if(skipstone_FOUND)
    message(FATAL_ERROR "Skipstone ${skipstone_VERSION} passed for ${unfit}")
  endif()
endforeach()
find_package(skipstone 0.1 REQUIRED)
find_package(skipstone REQUIRED) # As a second part of a large project would.
find_package(Threads REQUIRED)

set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Werror)

add_executable(shared hash_join.cpp)
target_link_libraries(shared PRIVATE skipstone::skipstone Threads::Threads)

add_executable(static hash_join.cpp)
target_link_libraries(static PRIVATE skipstone::static Threads::Threads)
