cmake_minimum_required(VERSION 3.20)
project(embed CXX)

find_package(graphrun REQUIRED)
add_executable(embed main.cpp)
target_link_libraries(embed PRIVATE graphrun::graphrun)
