# The Python stubs, morphlm.v1. The decoder plug-ins make their own C++ stubs.
set(proto morphlm/v1/language_model.proto)
set(stubs _pb2.py _pb2.pyi _pb2_grpc.py)
list(TRANSFORM stubs PREPEND ${CMAKE_CURRENT_BINARY_DIR}/morphlm/v1/language_model)
add_custom_command(
  OUTPUT ${stubs}
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/python_stubs.py ${CMAKE_CURRENT_SOURCE_DIR} ${proto}
  DEPENDS ${proto} python_stubs.py
  VERBATIM)
add_custom_target(stubs ALL DEPENDS ${stubs})
install(FILES ${stubs} DESTINATION morphlm/v1 COMPONENT stubs)
