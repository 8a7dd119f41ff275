// RUN: mlirc opt %s --split-input-file --verify-diagnostics

func.func @narrowing_extension(%a: i32) {
  // expected-error @+1 {{cast incompatible}}
  %0 = arith.extsi %a : i32 to i16
  return
}

// -----

func.func @integer_op_on_floats(%x: f32) {
  // expected-error @+1 {{'lhs' must be signless-integer or index-like}}
  %0 = arith.addi %x, %x : f32
  return
}

// -----

// expected-error @+1 {{out of range}}
%0 = arith.constant 256 : i8

// -----

// expected-error @+1 {{value must be a signless integer, a float, or an elements attribute}}
%0 = arith.constant "7" : index
