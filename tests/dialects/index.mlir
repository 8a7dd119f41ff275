// RUN: mlirc opt %s --canonicalize | filecheck %s
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt %s --mlir-print-op-generic | mlirc opt) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt %s --mlir-print-op-generic) <(%upstream/mlir-opt %s --mlir-print-op-generic)

func.func @folds(%n: index) -> (index, index, index, i1, i8) {
  %zero = index.constant 0
  %two = index.constant 2
  %negative = index.constant -7
  // CHECK: %[[SUM:.*]] = index.add %arg0, %idx-5
  %0 = index.add %n, %two
  %1 = index.add %negative, %0
  %2 = index.floordivs %negative, %two
  // CHECK: %[[UNDEFINED:.*]] = index.divu %idx2, %idx0
  %3 = index.divu %two, %zero
  %4 = index.cmp ult(%negative, %two)
  %5 = index.casts %negative : index to i8
  // CHECK: return %[[SUM]], %idx-4, %[[UNDEFINED]], %false, %c-7_i8
  return %1, %2, %3, %4, %5 : index, index, index, i1, i8
}
