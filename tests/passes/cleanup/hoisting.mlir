// RUN: mlirc opt %s --loop-invariant-code-motion | filecheck %s

// CHECK: arith.muli
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.addi
// CHECK-NEXT: affine.for
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: affine.apply
// CHECK-NEXT: memref.load
func.func @nest(%m: memref<?xindex>, %n: index, %k: index) {
  scf.for %i = %k to %n step %k {
    affine.for %j = 0 to %n {
      %square = arith.muli %n, %n : index
      %place = arith.addi %square, %i : index
      %quotient = arith.divsi %n, %k : index
      %rest = affine.apply affine_map<()[n, k] -> (n mod k)>()[%n, %k]
      %old = memref.load %m[%place] : memref<?xindex>
      memref.store %old, %m[%j] : memref<?xindex>
    }
  }
  return
}
