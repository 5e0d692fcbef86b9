# {{ mark }}. In your project, add_subdirectory() this folder and link {{ name }}_recogniser.
cmake_minimum_required(VERSION 3.13)
project({{ name }}_recogniser LANGUAGES C)

add_library({{ name }}_recogniser STATIC {{ name }}.c)
target_compile_features({{ name }}_recogniser PUBLIC c_std_99)
{% if hides_a_header %}
# As an include directory, this folder would hide C's own <{{ name }}.h>.
target_compile_options({{ name }}_recogniser INTERFACE "-iquote${CMAKE_CURRENT_SOURCE_DIR}")
{% else %}
target_include_directories({{ name }}_recogniser INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
{% endif %}
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    # With no build type, CMake would not optimise at all.
    target_compile_options({{ name }}_recogniser PRIVATE $<$<CONFIG:>:-O2>)
{% if has_floats %}
    target_compile_options({{ name }}_recogniser PRIVATE -ffp-contract=off -fno-math-errno)
    target_link_libraries({{ name }}_recogniser PUBLIC m)
{% endif %}
endif()

# Built on its own for this machine, it also makes the example and the self-test.
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_CROSSCOMPILING)
    add_executable(listen main.c)
    add_executable(check test.c)
    target_link_libraries(listen {{ name }}_recogniser)
    target_link_libraries(check {{ name }}_recogniser)
    enable_testing()
    add_test(NAME check COMMAND check)
endif()
