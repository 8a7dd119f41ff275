// RUN: mlirc opt %s --lower-krnl --split-input-file --verify-diagnostics

func.func @half_of_a_split_loop() {
  %i = krnl.define_loops 1
  %order = krnl.optimize_loops {
    %outer, %inner = krnl.block %i 4
    krnl.return_loops %inner
  } : () -> !krnl.loop
  // expected-error @+1 {{must run each part of loop 0 once}}
  krnl.iterate(%order) with (%i -> %n = 0 to 8) {
  }
  return
}

// -----

func.func @unrolling_an_unknown_count(%count: index) {
  %i = krnl.define_loops 1
  %order = krnl.optimize_loops {
    krnl.unroll %i
    krnl.return_loops %i
  } : () -> !krnl.loop
  // expected-error @+1 {{can unroll only a known number of iterations}}
  krnl.iterate(%order) with (%i -> %n = 0 to %count) {
  }
  return
}

// -----

func.func @order_matters(%x: memref<8xf32>, %total: memref<f32>) {
  %i = krnl.define_loops 1
  %order = krnl.optimize_loops {
    krnl.vectorize %i 4
    krnl.return_loops %i
  } : () -> !krnl.loop
  krnl.iterate(%order) with (%i -> %n = 0 to 8) {
    %a = memref.load %x[%n] : memref<8xf32>
    %old = memref.load %total[] : memref<f32>
    %new = arith.subf %a, %old : f32
    // expected-error @+1 {{its order of accumulation matters}}
    memref.store %new, %total[] : memref<f32>
  }
  return
}
