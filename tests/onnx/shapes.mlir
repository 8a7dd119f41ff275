// RUN: mlirc opt %s --split-input-file --verify-diagnostics --shape-inference | filecheck %s
// RUN: mlirc opt %s --split-input-file --verify-diagnostics --convert-onnx-to-linalg | %upstream/mlir-opt --split-input-file

// CHECK-LABEL: func.func @caller(%arg0: tensor<?x4xf32>) -> tensor<4x?xf32>
// CHECK-NEXT: call @callee(%arg0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
// CHECK-NEXT: "onnx.Transpose"({{.*}}) : (tensor<?x4xf32>) -> tensor<4x?xf32>
func.func @caller(%x: tensor<?x4xf32>) -> tensor<*xf32> {
  %0 = call @callee(%x) : (tensor<?x4xf32>) -> tensor<*xf32>
  %1 = "onnx.Transpose"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// CHECK-LABEL: func.func @callee(%arg0: tensor<?x4xf32>) -> tensor<?x4xf32>
// CHECK-NEXT: "onnx.Softmax"(%arg0) {axis = 0 : si64} : (tensor<?x4xf32>) -> tensor<?x4xf32>
// CHECK-NEXT: return
func.func @callee(%x: tensor<?x4xf32>) -> tensor<*xf32> {
  %0 = "onnx.Softmax"(%x) {axis = 0 : si64} : (tensor<?x4xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @sizes_disagree(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{needs equal inner sizes, but has 3 and 2}}
  %0 = "onnx.MatMul"(%a, %a) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @operand_missing(%a: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{needs its operand 'b'}}
  %0 = "onnx.Add"(%a) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
