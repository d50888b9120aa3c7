add_executable(moses adapters/moses.cc)
set_target_properties(moses PROPERTIES CXX_STANDARD 14)
target_include_directories(moses SYSTEM PRIVATE "${MORPHLM_TREE}")
target_compile_options(moses PRIVATE -fno-access-control)

# These defines change the layout of Moses's classes. bjam keeps them in two logs and in the name of its folder.
file(RELATIVE_PATH library "${MORPHLM_TREE}" "${MORPHLM_BUILT}")
file(STRINGS "${MORPHLM_TREE}/moses/bin/factor.log" factors)
file(STRINGS "${MORPHLM_TREE}/lm/bin/order.log" order)
string(REGEX MATCH "[0-9]+" order "${order}")
target_compile_definitions(moses PRIVATE MAX_NUM_FACTORS=${factors} KENLM_MAX_ORDER=${order} _FILE_OFFSET_BITS=64)
if(library MATCHES "threading-multi")
  target_compile_definitions(moses PRIVATE WITH_THREADS)
endif()

# libmoses and libprobingpt need each other. An old-style search path also holds for what a shared libmoses loads.
string(REGEX REPLACE "^moses/(.*)libmoses" "probingpt/\\1libprobingpt" probing "${library}")
target_link_options(moses PRIVATE LINKER:--disable-new-dtags LINKER:--as-needed)
target_link_libraries(moses PRIVATE morphlm_feature -Wl,--start-group "${MORPHLM_BUILT}")
if(EXISTS "${MORPHLM_TREE}/${probing}")
  target_link_libraries(moses PRIVATE "${MORPHLM_TREE}/${probing}")
endif()

# A static libmoses does not record what it needs. LDLIBS names more; the linker drops whatever goes unused.
separate_arguments(more UNIX_COMMAND "$ENV{LDLIBS}")
target_link_libraries(moses PRIVATE ${more})
foreach(name boost_filesystem boost_iostreams boost_program_options boost_serialization boost_system boost_thread
             bz2 cmph lzma rt z)
  find_library(library_${name} ${name})
  if(library_${name})
    target_link_libraries(moses PRIVATE "${library_${name}}")
  endif()
endforeach()
target_link_libraries(moses PRIVATE -Wl,--end-group)

# Moses takes tcmalloc wherever it is installed. Nothing names it, so it has to be kept.
find_library(library_tcmalloc tcmalloc_minimal)
if(library_tcmalloc)
  target_link_libraries(moses PRIVATE -Wl,--no-as-needed "${library_tcmalloc}" -Wl,--as-needed)
endif()
