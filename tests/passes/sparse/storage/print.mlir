// RUN: mlirc run %s | filecheck %s

!Batched = tensor<2x2x3xf32, #sparse_tensor.encoding<{map = (b, i, j) -> (b: batch, i: dense, j: compressed)}>>
!TwoOfFour = tensor<2x4xf32, #sparse_tensor.encoding<{
  map = (i, j) -> (i: dense, j floordiv 4: dense, j mod 4: structured[2, 4]), crdWidth = 8}>>
!Pairs = tensor<?x3xcomplex<f32>, #sparse_tensor.encoding<{map = (i, j) -> (j: compressed(nonunique), i: singleton)}>>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %x = arith.constant 1.5 : f32
  %y = arith.constant 7.0 : f32

  // CHECK:      ---- Sparse Tensor ----
  // CHECK-NEXT: nse = 2
  // CHECK-NEXT: dim = ( 2, 2, 3 )
  // CHECK-NEXT: lvl = ( 2, 2, 3 )
  // CHECK-NEXT: pos[2] : ( ( 0, 0, 1 )( 0, 1, 2 ) )
  // CHECK-NEXT: crd[2] : ( ( 2, 0 )( 1, 0 ) )
  // CHECK-NEXT: values : ( ( 1.5, 0 )( 7, 1.5 ) )
  // CHECK-NEXT: ----
  %b0 = tensor.empty() : !Batched
  %b1 = tensor.insert %x into %b0[%c0, %c1, %c2] : !Batched
  %b2 = tensor.insert %y into %b1[%c1, %c0, %c1] : !Batched
  %b3 = tensor.insert %x into %b2[%c1, %c1, %c0] : !Batched
  %b4 = sparse_tensor.load %b3 hasInserts : !Batched
  sparse_tensor.print %b4 : !Batched

  // CHECK:      lvl = ( 2, 1, 4 )
  // CHECK-NEXT: crd[2] : ( 0, 1, 1, 3 )
  // CHECK-NEXT: values : ( 0, 0, 1.5, 7 )
  %s0 = tensor.empty() : !TwoOfFour
  %s1 = tensor.insert %x into %s0[%c1, %c1] : !TwoOfFour
  %s2 = tensor.insert %y into %s1[%c1, %c3] : !TwoOfFour
  %s3 = sparse_tensor.load %s2 hasInserts : !TwoOfFour
  sparse_tensor.print %s3 : !TwoOfFour

  // CHECK:      dim = ( 2, 3 )
  // CHECK-NEXT: lvl = ( 3, 2 )
  // CHECK-NEXT: pos[0] : ( 0, 1 )
  // CHECK-NEXT: crd[0] : ( 2, 1 )
  // CHECK-NEXT: values : ( ( 1.5, 7 ) )
  %z = complex.create %x, %y : complex<f32>
  %p0 = tensor.empty(%c2) : !Pairs
  %p1 = tensor.insert %z into %p0[%c1, %c2] : !Pairs
  %p2 = sparse_tensor.load %p1 hasInserts : !Pairs
  sparse_tensor.print %p2 : !Pairs

  // CHECK:      8
  // CHECK-NEXT: ( 1.5, 7, 7, 7, 7 )
  %none = memref.alloc(%c0) : memref<?xf32>
  %c4 = arith.constant 4 : index
  %one, %n1 = sparse_tensor.push_back %c0, %none, %x : index, memref<?xf32>, f32
  %five, %n5 = sparse_tensor.push_back %n1, %one, %y, %c4 : index, memref<?xf32>, f32, index
  %capacity = memref.dim %five, %c0 : memref<?xf32>
  vector.print %capacity : index
  %pushed = vector.load %five[%c0] : memref<?xf32>, vector<5xf32>
  vector.print %pushed : vector<5xf32>
  memref.dealloc %five : memref<?xf32>
  return
}
