// RUN: mlirc opt %s | filecheck %s --check-prefix=NEW
// RUN: mlirc opt --print-syntax=onnf %s | filecheck %s --check-prefix=OLD
// RUN: mlirc opt --print-syntax=onnf %s | mlirc opt --print-syntax=onnf | filecheck %s --check-prefix=OLD
// RUN: mlirc opt %s | %upstream/mlir-opt > /dev/null

// NEW: func.func private @elsewhere(f32) -> f32
// OLD: {{^ *}}func @elsewhere(f32) -> f32{{$}}
func @elsewhere(f32) -> f32

// NEW: func.func private @hidden() {
// OLD: {{^ *}}func @hidden() attributes {sym_visibility = "private"} {
func @hidden() attributes {sym_visibility = "private"} {
  return
}

// NEW-LABEL: func.func @everything
// OLD-LABEL: {{^ *}}func @everything
func @everything(%m: memref<?x4xf32>, %t: tensor<?xi32>, %x: f32) -> f32 {
  // NEW: arith.constant 0 : index
  // OLD: = constant 0 : index
  %c0 = constant 0 : index
  %c1 = "std.constant"() {value = 1 : index} : () -> index
  // NEW: memref.dim %arg0, %c0{{.*}} : memref<?x4xf32>
  // NEW: tensor.dim %arg1
  // OLD: = dim %arg0, 0 : memref<?x4xf32>
  // OLD-NEXT: = dim %arg1, 0 : tensor<?xi32>
  %n = dim %m, 0 : memref<?x4xf32>
  %k = "std.dim"(%t) {index = 0} : (tensor<?xi32>) -> index
  // NEW: memref.alloc(
  // OLD-NEXT: = alloc(%{{.*}}) : memref<?xf32>
  %a = "std.alloc"(%k) : (index) -> memref<?xf32>
  // NEW: scf.for
  // OLD: loop.for %{{.*}} = %c0 to %{{.*}} step %c1 {
  loop.for %i = %c0 to %n step %c1 {
    // NEW: memref.load
    // NEW: arith.cmpf olt,
    // OLD: = load %arg0[
    // OLD: = cmpf "olt", %{{.*}}, %arg2 : f32
    %v = load %m[%i, %c0] : memref<?x4xf32>
    %less = cmpf "olt", %v, %x : f32
    // NEW: scf.if
    // NEW: math.exp
    // NEW: func.call @elsewhere
    // OLD: loop.if
    // OLD: = exp
    // OLD: = call @elsewhere
    // OLD: {{^ *}}store
    loop.if %less {
      %e = exp %v : f32
      %f = call @elsewhere(%e) : (f32) -> f32
      store %f, %a[%i] : memref<?xf32>
    }
  }
  // NEW: tensor.extract
  // NEW: arith.andi
  // NEW: arith.divsi
  // OLD: = extract_element
  // OLD: = and
  // OLD: = divi_signed
  %first = extract_element %t[%c0] : tensor<?xi32>
  %both = and %first, %first : i32
  %one = divis %both, %first : i32
  %same = cmpi "eq", %one, %first : i32
  // What came later keeps its own syntax.
  // OLD: = arith.addf %arg2, %arg2 fastmath<fast> : f32
  // OLD: = arith.maxsi
  %twice = arith.addf %x, %x fastmath<fast> : f32
  %most = arith.maxsi %one, %first : i32
  // NEW: memref.dealloc
  // NEW: cf.cond_br
  // OLD: {{^ *}}dealloc
  // OLD: {{^ *}}cond_br
  dealloc %a : memref<?xf32>
  cond_br %same, ^bb1(%x : f32), ^bb1(%twice : f32)
^bb1(%result: f32):
  "std.return"(%result) : (f32) -> ()
}
