// RUN: mlirc opt %s --split-input-file --verify-diagnostics

func.func @repeated_case(%n: index) {
  // expected-error @+1 {{duplicate case value}}
  scf.index_switch %n case 1 { scf.yield } case 1 { scf.yield } default { scf.yield }
  return
}

// -----

func.func @standing_still(%n: index) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{step operand must be positive}}
  scf.parallel (%i) = (%c0) to (%n) step (%c0) {}
  return
}
