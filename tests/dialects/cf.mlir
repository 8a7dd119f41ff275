// RUN: mlirc opt %s --verify-roundtrip | filecheck %s
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt %s --mlir-print-op-generic) <(%upstream/mlir-opt %s --mlir-print-op-generic)

func.func @branches(%c: i1, %k: i8) -> i8 {
  // CHECK: cf.assert %arg0, "it \22holds\22"
  cf.assert %c, "it \"holds\""
  // CHECK: cf.cond_br %arg0 weights([1, 9]), ^bb1, ^bb3(%arg1 : i8)
  cf.cond_br %c weights([1, 9]), ^many, ^done(%k : i8)
^many:
  // CHECK: default: ^bb2,
  // CHECK-NEXT: 255: ^bb3(%arg1 : i8),
  cf.switch %k : i8, [default: ^one, -1: ^done(%k : i8), 7: ^never]
^one:
  cf.switch %k : i8, [default: ^done(%k : i8)]
^done(%r: i8):
  return %r : i8
^never:
  // CHECK: ub.poison : i8
  %p = ub.poison : i8
  ub.unreachable
}
