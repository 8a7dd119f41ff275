// RUN: mlirc opt %s --verify-roundtrip | filecheck %s
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt %s --mlir-print-op-generic) <(%upstream/mlir-opt %s --mlir-print-op-generic)
// RUN: mlirc opt %s --convert-scf-to-cf | filecheck %s --check-prefix=LOWERED

// LOWERED-NOT: scf.
// LOWERED: cf.switch
// LOWERED-NOT: scf.

func.func @sequential(%n: index, %k: i32, %x: f32, %c: i1) -> f32 {
  // CHECK: scf.for unsigned %arg4 = %arg1 to %arg1 step %arg1 iter_args(%arg5 = %arg2) -> (f32) : i32 {
  %0 = scf.for unsigned %i = %k to %k step %k iter_args(%s = %x) -> f32 : i32 {
    scf.yield %s : f32
  }
  // CHECK: scf.while (%arg4 = %0) : (f32) -> (f32, i32) {
  %1:2 = scf.while (%a = %0) : (f32) -> (f32, i32) {
    scf.condition(%c) %a, %k : f32, i32
  } do {
  ^body(%a: f32, %j: i32):
    scf.yield %a : f32
  } attributes {my.note}
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  // CHECK: scf.execute_region -> f32 no_inline {
  %2 = scf.execute_region -> f32 no_inline {
    cf.cond_br %c, ^one, ^other
  ^one:
    scf.yield %x : f32
  ^other:
    scf.yield %1#0 : f32
  }
  // CHECK: scf.index_switch %arg0 -> f32
  // CHECK-NEXT: case -2 {
  %3 = scf.index_switch %n -> f32
  case -2 { scf.yield %2 : f32 }
  default { scf.yield %x : f32 }
  scf.index_switch %n
  case 1 { scf.yield }
  default { }
  return %3 : f32
}

func.func @parallel(%n: index, %x: f32) -> f32 {
  // CHECK: scf.parallel (%arg2, %arg3) = (%arg0, %arg0) to (%arg0, %arg0) step (%arg0, %arg0) init (%arg1) -> f32 {
  %0 = scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) init (%x) -> f32 {
    scf.reduce(%x : f32) {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      scf.reduce.return %sum : f32
    }
  }
  scf.parallel (%i) = (%n) to (%n) step (%n) {
  }
  // CHECK: scf.forall (%arg2, %arg3) in (4, %arg0) {
  scf.forall (%i, %j) = (0, 0) to (4, %n) step (1, 1) {
  }
  // CHECK: scf.forall (%arg2) = (%arg0) to (8) step (2) {
  scf.forall (%i) = (%n) to (8) step (2) {
    scf.forall.in_parallel {}
  }
  return %0 : f32
}
