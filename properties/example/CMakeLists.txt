cmake_minimum_required(VERSION 3.25)
project(my-properties LANGUAGES CXX)

find_package(diffdnn REQUIRED)
add_executable(my-properties main.cpp)
target_link_libraries(my-properties PRIVATE diffdnn::properties)
