// RUN: mlirc opt %s | mlirc opt --mlir-print-op-generic | mlirc opt | filecheck %s
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)

// CHECK-LABEL: @tensors
func.func @tensors(%t: tensor<4x?xf32>, %at: tensor<3x1xi32>, %n: index, %x: f32) {
  %e = tensor.empty(%n) : tensor<?xf32>
  %s = tensor.splat %x[%n] : tensor<?xf32>
  %f = tensor.from_elements %n, %n : tensor<2xindex>
  // CHECK: %generated = tensor.generate %arg2 {
  %g = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32>
  %v = tensor.extract %e[%n] : tensor<?xf32>
  %w = tensor.insert %v into %s[%n] : tensor<?xf32>
  // CHECK: %extracted_slice = tensor.extract_slice %arg0[1, %arg2] [1, %arg2] [1, 2] : tensor<4x?xf32> to tensor<?xf32>
  %row = tensor.extract_slice %t[1, %n] [1, %n] [1, 2] : tensor<4x?xf32> to tensor<?xf32>
  %put = tensor.insert_slice %row into %t[0, 0] [1, %n] [1, 1] : tensor<?xf32> into tensor<4x?xf32>
  // CHECK: %padded = tensor.pad %arg0 nofold low[1, %arg2] high[2, 0] {
  %p = tensor.pad %t nofold low[1, %n] high[2, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<4x?xf32> to tensor<7x?xf32>
  %c = tensor.concat dim(0) %t, %p : (tensor<4x?xf32>, tensor<7x?xf32>) -> tensor<11x?xf32>
  %wide = tensor.expand_shape %e [[0, 1]] output_shape [%n, 2] : tensor<?xf32> into tensor<?x2xf32>
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<4x?xf32> into tensor<?xf32>
  %r = tensor.reshape %e(%f) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  %rows = tensor.gather %t[%at] gather_dims([0]) : (tensor<4x?xf32>, tensor<3x1xi32>) -> tensor<3x?xf32>
  %back = tensor.scatter %rows into %t[%at] scatter_dims([0]) unique
    : (tensor<3x?xf32>, tensor<4x?xf32>, tensor<3x1xi32>) -> tensor<4x?xf32>
  %bits = tensor.bitcast %e : tensor<?xf32> to tensor<?xui32>
  %u = tensor.cast %t : tensor<4x?xf32> to tensor<*xf32>
  %d = tensor.dim %u, %n : tensor<*xf32>
  %k = tensor.rank %u : tensor<*xf32>
  return
}

// CHECK-LABEL: @bufferization
func.func @bufferization(%t: tensor<?xf32>, %m: memref<?xf32>, %n: index, %c: i1) {
  // CHECK: bufferization.alloc_tensor(%arg2) size_hint=%arg2 : tensor<?xf32>
  %a = bufferization.alloc_tensor(%n) size_hint=%n : tensor<?xf32>
  %b = bufferization.alloc_tensor() copy(%t) : tensor<?xf32>
  %in = bufferization.to_tensor %m restrict writable : memref<?xf32> to tensor<?xf32>
  %out = bufferization.to_buffer %t read_only : tensor<?xf32> to memref<?xf32>
  %same = bufferization.materialize_in_destination %t in %a : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  bufferization.materialize_in_destination %t in restrict writable %m : (tensor<?xf32>, memref<?xf32>) -> ()
  %copy = bufferization.clone %m : memref<?xf32> to memref<?xf32>
  // CHECK: bufferization.dealloc (%5 : memref<?xf32>) if (%arg3) retain (%arg1 : memref<?xf32>)
  %kept = bufferization.dealloc (%copy : memref<?xf32>) if (%c) retain (%m : memref<?xf32>)
  bufferization.dealloc_tensor %a : tensor<?xf32>
  return
}
