// RUN: mlirc opt %s --split-input-file --verify-diagnostics

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{expected result type to be 'memref<2xf32, strided<[1], offset: 1>>'}}
  %0 = memref.subview %m[1] [2] [1] : memref<4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{runs out-of-bounds}}
  %0 = tensor.extract_slice %t[1] [3] [2] : tensor<4xf32> to tensor<3xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>) {
  // expected-error @+1 {{less some that are 1}}
  %0 = tensor.extract_slice %t[0, 0] [2, 2] [1, 1] : tensor<4x4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%m: memref<2x2xf32, strided<[4, 1]>>) {
  // expected-error @+1 {{collapsing non-contiguous dims}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x2xf32, strided<[4, 1]>> into memref<4xf32, strided<[1]>>
  return
}

// -----

func.func @f(%t: tensor<6xf32>) {
  // expected-error @+1 {{multiplied out}}
  %0 = tensor.expand_shape %t [[0, 1]] output_shape [2, 2] : tensor<6xf32> into tensor<2x2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32, strided<[2]>>) {
  // expected-error @+1 {{cast incompatible}}
  %0 = memref.cast %m : memref<4xf32, strided<[2]>> to memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{incorrect number of dynamic sizes}}
  %0 = memref.alloc() : memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{has 0 indices for a rank of 1}}
  %0 = memref.load %m[] : memref<4xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{do not agree in dimension 1}}
  %0 = tensor.concat dim(0) %a, %b : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x?xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{does not reference a valid global}}
  %0 = memref.get_global @missing : memref<f32>
  return
}

// -----

// expected-error @+1 {{type should be static shaped memref}}
memref.global @g : memref<?xf32>
