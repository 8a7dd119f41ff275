// RUN: mlirc opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect

func.func @use_before_definition(%a: i32) {
  // expected-error @+1 {{operand #1 does not dominate this use}}
  %0 = arith.addi %a, %1 : i32
  // expected-note @+1 {{operand defined here}}
  %1 = arith.addi %a, %a : i32
  return
}

// -----

func.func @defined_on_one_path(%c: i1) -> i32 {
  cf.cond_br %c, ^left, ^join
^left:
  %0 = arith.constant 1 : i32
  cf.br ^join
^join:
  // expected-error @+1 {{does not dominate}}
  return %0 : i32
}

// -----

func.func @defined_later_in_the_text(%c: i1) -> i32 {
  cf.br ^second
^third:
  cf.cond_br %c, ^third, ^last
^second:
  %0 = arith.constant 1 : i32
  cf.br ^third
^last:
  return %0 : i32
}

// -----

%outside = arith.constant 1 : i32
func.func @isolated() -> i32 {
  // expected-error @+1 {{using value defined outside the region}}
  return %outside : i32
}

// -----

func.func @no_terminator(%a: i32) {
  // expected-error @+1 {{is no terminator}}
  %0 = arith.addi %a, %a : i32
}

// -----

func.func @wrong_result(%a: i32) -> f32 {
  // expected-error @+1 {{gives (i32), but its 'func.func' needs (f32)}}
  return %a : i32
}

// -----

func.func @wrong_block_argument(%a: i32) {
  // expected-error @+1 {{passes (i32) to a block that takes (f32)}}
  cf.br ^next(%a : i32)
^next(%x: f32):
  return
}

// -----

func.func private @twice()
// expected-error @+1 {{redefinition of symbol named 'twice'}}
func.func private @twice()

// -----

func.func @missing_callee() {
  // expected-error @+1 {{'nowhere' does not reference a valid function}}
  call @nowhere() : () -> ()
  return
}

// -----

func.func @too_few_operands(%a: i32) {
  // expected-error @+1 {{lacks its 'rhs'}}
  %0 = "arith.addi"(%a) : (i32) -> i32
  return
}

// -----

// A graph region may use a value before its definition.
%0 = "other.first"(%1) : (i32) -> i32
%1 = "other.second"(%0) : (i32) -> i32
