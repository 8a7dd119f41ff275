// RUN: mlirc opt %s --sparsification | mlirc opt | filecheck %s
// RUN: mlirc opt %s --sparsifier | filecheck %s --check-prefix=LLVM

!CSR = tensor<8x8xf64, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>
!CSC = tensor<8x8xf64, #sparse_tensor.encoding<{map = (i, j) -> (j : dense, i : compressed)}>>

// LLVM: llvm.func @dense_rows_are_vectorized
// LLVM-NOT: sparse_tensor

// CHECK-LABEL: @dense_rows_are_vectorized
// CHECK: sparse_tensor.positions
// CHECK: krnl.vectorize
// CHECK-NOT: linalg.matmul
func.func @dense_rows_are_vectorized(%a: !CSR, %b: tensor<8x16xf64>, %c: tensor<8x16xf64>) -> tensor<8x16xf64> {
  %r = linalg.matmul ins(%a, %b : !CSR, tensor<8x16xf64>) outs(%c : tensor<8x16xf64>) -> tensor<8x16xf64>
  return %r : tensor<8x16xf64>
}

// CHECK-LABEL: @conflicting_orders_are_sorted_out
// CHECK: sparse_tensor.from_buffers
// CHECK: scf.while
// CHECK: sparse_tensor.from_buffers
func.func @conflicting_orders_are_sorted_out(%a: !CSR, %b: !CSC) -> !CSR {
  %e = tensor.empty() : !CSR
  %r = linalg.add ins(%a, %b : !CSR, !CSC) outs(%e : !CSR) -> !CSR
  return %r : !CSR
}
