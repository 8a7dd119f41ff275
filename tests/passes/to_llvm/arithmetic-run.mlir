// RUN: mlirc run %s | filecheck %s
// RUN: mlirc opt --lower-all-llvm --print-syntax=onnf %s | mlirc run - | filecheck %s
// RUN: mlirc opt --lower-all-llvm %s | %upstream/mlir-translate --mlir-to-llvmir > /dev/null
// RUN: mlirc opt --lower-all-llvm --print-syntax=onnf %s | mlirc opt | %upstream/mlir-translate --mlir-to-llvmir > /dev/null
// RUN: mlirc opt --print-syntax=onnf %s | mlirc opt --lower-all-llvm | mlirc run - | filecheck %s

func.func @rounding(%x: vector<4xf64>) {
  // The lanes are just above 1, just below -1, halfway between 1 and the next f32, and exactly 1.
  // CHECK: ( 1065353216, -1082130431, 1065353216, 1065353216 )
  // CHECK-NEXT: ( 1065353217, -1082130432, 1065353217, 1065353216 )
  // CHECK-NEXT: ( 1065353216, -1082130432, 1065353216, 1065353216 )
  // CHECK-NEXT: ( 1065353216, -1082130432, 1065353217, 1065353216 )
  %down = arith.truncf %x downward : vector<4xf64> to vector<4xf32>
  %up = arith.truncf %x upward : vector<4xf64> to vector<4xf32>
  %in = arith.truncf %x toward_zero : vector<4xf64> to vector<4xf32>
  %away = arith.truncf %x to_nearest_away : vector<4xf64> to vector<4xf32>
  %show = constant @show_bits : (vector<4xf32>) -> ()
  call_indirect %show(%down) : (vector<4xf32>) -> ()
  call_indirect %show(%up) : (vector<4xf32>) -> ()
  call_indirect %show(%in) : (vector<4xf32>) -> ()
  call_indirect %show(%away) : (vector<4xf32>) -> ()
  return
}

func.func @show_bits(%x: vector<4xf32>) {
  %bits = arith.bitcast %x : vector<4xf32> to vector<4xi32>
  vector.print %bits : vector<4xi32>
  return
}

func.func @integers(%a: vector<2x2xi8>, %b: vector<2x2xi8>) {
  // CHECK-NEXT: ( ( -1, 1 ), ( -1, -1 ) )
  // CHECK-NEXT: ( ( 1, 0 ), ( 1, 1 ) )
  // CHECK-NEXT: ( ( -27, 0 ), ( -1, 0 ) )
  // CHECK-NEXT: ( ( -1, 33 ), ( -1, -1 ) )
  // CHECK-NEXT: ( ( 0, 1 ), ( 0, 5 ) )
  %low, %high = arith.mulsi_extended %a, %b : vector<2x2xi8>
  %sum, %carry = arith.addui_extended %a, %b : vector<2x2xi8>, vector<2x2xi1>
  %negative = arith.constant dense<[[3, -1], [-5, -2]]> : vector<2x2xi8>
  %power = math.ipowi %a, %negative : vector<2x2xi8>
  %floor = arith.floordivsi %a, %b : vector<2x2xi8>
  %zeros = math.ctlz %a : vector<2x2xi8>
  vector.print %high : vector<2x2xi8>
  vector.print %carry : vector<2x2xi1>
  vector.print %power : vector<2x2xi8>
  vector.print %floor : vector<2x2xi8>
  vector.print %zeros : vector<2x2xi8>
  return
}

func.func @floats(%x: vector<2xf32>, %n: i64, %h: f16) {
  // CHECK-NEXT: ( 1e-10, 1.09861 )
  // CHECK-NEXT: ( 100000, 0.707107 )
  // CHECK-NEXT: {{^}}-0.125
  // CHECK-NEXT: {{^}}2{{$}}
  // CHECK-NEXT: {{^}}1{{$}}
  %log = math.log1p %x : vector<2xf32>
  %root = math.rsqrt %x : vector<2xf32>
  %base = arith.constant -2.0 : f64
  %power = math.fpowi %base, %n : f64, i64
  %cube = math.cbrt %h : f16
  %wide = arith.extf %cube : f16 to f32
  %finite = math.isfinite %h : f16
  vector.print %log : vector<2xf32>
  vector.print %root : vector<2xf32>
  vector.print %power : f64
  vector.print %wide : f32
  vector.print %finite : i1
  return
}

func.func @others(%n: index, %x: f32) -> (index, complex<f32>) {
  %two = index.constant 2
  %half = index.ceildivs %n, %two
  %flag = index.casts %half : index to i32
  %z = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
  %w = complex.create %x, %x : complex<f32>
  %product = complex.mul %z, %w : complex<f32>
  %bits = complex.bitcast %product : complex<f32> to i64
  %back = complex.bitcast %bits : i64 to complex<f32>
  %is_less = index.cmp slt(%n, %two)
  cf.assert %is_less, "too large"
  cf.switch %flag : i32, [default: ^bb2, -3: ^bb1(%half : index)]
^bb1(%found: index):
  return %found, %back : index, complex<f32>
^bb2:
  %nothing = ub.poison : index
  return %nothing, %z : index, complex<f32>
}

func.func @main() {
  %near_one = arith.constant dense<[1.000000001, -1.000000001, 1.000000059604644775390625, 1.0]> : vector<4xf64>
  call @rounding(%near_one) : (vector<4xf64>) -> ()
  %a = arith.constant dense<[[-3, 100], [-1, 4]]> : vector<2x2xi8>
  %b = arith.constant dense<[[5, 3], [1, -4]]> : vector<2x2xi8>
  call @integers(%a, %b) : (vector<2x2xi8>, vector<2x2xi8>) -> ()
  %x = arith.constant dense<[1.0e-10, 2.0]> : vector<2xf32>
  %n = arith.constant -3 : i64
  %h = arith.constant 8.0 : f16
  call @floats(%x, %n, %h) : (vector<2xf32>, i64, f16) -> ()
  // CHECK-NEXT: {{^}}-3{{$}}
  // CHECK-NEXT: {{^}}-1.5
  %seven = index.constant -7
  %y = arith.constant 1.5 : f32
  %half, %z = call @others(%seven, %y) : (index, f32) -> (index, complex<f32>)
  %signed = arith.index_cast %half : index to i64
  %real = complex.re %z : complex<f32>
  vector.print %signed : i64
  vector.print %real : f32
  return
}
