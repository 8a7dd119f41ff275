// RUN: mlirc opt %s --verify-roundtrip | filecheck %s

// The results of the next op are not the operand of a bare print.
func.func @bare_print(%a: i32) {
  // CHECK-COUNT-3: vector.print{{$}}
  // CHECK: vector.print %0 : i32
  vector.print
  vector.print
  %0 = arith.addi %a, %a : i32
  vector.print
  %1:2 = arith.mului_extended %a, %a : i32
  vector.print %0 : i32
  vector.print
  return
}
