// RUN: mlirc opt %s --one-shot-bufferize="bufferize-function-boundaries" --buffer-deallocation-pipeline | filecheck %s
// RUN: mlirc opt %s --one-shot-bufferize --buffer-deallocation-pipeline | %upstream/mlir-opt

// CHECK: memref.global "private" constant @__constant_2xf32 : memref<2xf32> = dense<[1.000000e+00, 2.000000e+00]>
// CHECK-NOT: memref.global

// CHECK-LABEL: @chain(%arg0: memref<?xf32>) -> memref<?xf32>
// CHECK: %[[N:.*]] = memref.dim %arg0
// CHECK-NEXT: %[[FIRST:.*]] = memref.alloc(%[[N]]) : memref<?xf32>
// CHECK-NEXT: linalg.exp ins(%arg0 : {{.*}}) outs(%[[FIRST]]
// CHECK-NEXT: %[[SECOND:.*]] = memref.alloc(%[[N]])
// CHECK-NEXT: linalg.exp ins(%[[FIRST]] : {{.*}}) outs(%[[SECOND]]
// CHECK-NEXT: memref.dealloc %[[FIRST]]
// CHECK-NEXT: return %[[SECOND]]
func.func @chain(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %e = tensor.empty(%n) : tensor<?xf32>
  %0 = linalg.exp ins(%x : tensor<?xf32>) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  %1 = linalg.exp ins(%0 : tensor<?xf32>) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @unread_destination
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: return
func.func @unread_destination(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// The argument is copied once, and then each tile is updated where it is, in one branch or not at all.
// CHECK-LABEL: @tiles
// CHECK: memref.copy %arg0
// CHECK-NOT: {{memref.copy|memref.alloc|iter_args}}
// CHECK: return
func.func @tiles(%t: tensor<8xf32>, %c: i1) -> tensor<8xf32> {
  %0 = affine.for %i = 0 to 8 step 2 iter_args(%whole = %t) -> tensor<8xf32> {
    %next = scf.if %c -> tensor<8xf32> {
      %tile = tensor.extract_slice %whole[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
      %done = linalg.exp ins(%tile : tensor<2xf32>) outs(%tile : tensor<2xf32>) -> tensor<2xf32>
      %put = tensor.insert_slice %done into %whole[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
      scf.yield %put : tensor<8xf32>
    } else {
      scf.yield %whole : tensor<8xf32>
    }
    affine.yield %next : tensor<8xf32>
  }
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @results_are_fresh
// CHECK-COUNT-2: memref.copy
func.func @results_are_fresh() -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %1 = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  return %0, %1 : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @masked
// CHECK: vector.mask %arg2 { vector.transfer_write %arg1, %alloc[%arg3] : vector<4xf32>, memref<4xf32> }
func.func @masked(%t: tensor<4xf32>, %v: vector<4xf32>, %m: vector<4xi1>, %i: index) -> tensor<4xf32> {
  %0 = vector.mask %m { vector.transfer_write %v, %t[%i] : vector<4xf32>, tensor<4xf32> } : vector<4xi1> -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @parts_are_computed_in_the_whole
// CHECK-NEXT: memref.alloc() : memref<4xf32>
// CHECK-NOT: {{memref.copy|memref.alloc}}
// CHECK: return
func.func @parts_are_computed_in_the_whole(%t: tensor<2xf32>) -> tensor<4xf32> {
  %e = tensor.empty() : tensor<2xf32>
  %0 = linalg.exp ins(%t : tensor<2xf32>) outs(%e : tensor<2xf32>) -> tensor<2xf32>
  %1 = linalg.log ins(%t : tensor<2xf32>) outs(%e : tensor<2xf32>) -> tensor<2xf32>
  %2 = tensor.concat dim(0) %1, %0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}
