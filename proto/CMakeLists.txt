# The Python stubs, morphlm.v1. The decoder plug-ins make their own C++ stubs.
set(proto morphlm/v1/language_model.proto)
set(stubs _pb2.py _pb2.pyi _pb2_grpc.py)
list(TRANSFORM stubs PREPEND ${CMAKE_CURRENT_BINARY_DIR}/morphlm/v1/language_model)
add_custom_command(
  OUTPUT ${stubs}
  COMMAND Python::Interpreter -m grpc_tools.protoc -I${CMAKE_CURRENT_SOURCE_DIR}
          --python_out=. --pyi_out=. --grpc_python_out=. ${proto}
  DEPENDS ${proto})
add_custom_target(stubs ALL DEPENDS ${stubs})
install(FILES ${stubs} DESTINATION morphlm/v1 COMPONENT stubs)
