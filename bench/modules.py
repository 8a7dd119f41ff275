"""Large seeded MLIR modules for timing the parser, the printer and the passes."""

import random

INTEGER_OPS = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "shli"]
FLOAT_OPS = ["addf", "subf", "mulf", "divf", "maximumf"]
MEMORY = "memref<?x64xf32>"
SIGNATURE = f"(i32, f32, index, {MEMORY}) -> f32"


class _Function:
    def __init__(self, rng, callees):
        self.rng, self.callees, self.lines, self.count = rng, callees, [], 0

    def emit(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def do(self, *lines):
        self.count += sum(line[0] not in "^}" for line in lines)
        self.lines += lines

    def statements(self, ops, integers, floats, indices, depth):
        rng, emit, stop = self.rng, self.emit, self.count + ops
        integers, floats = integers[-8:], floats[-8:]
        while self.count < stop:
            a, b = rng.choices(integers[-8:], k=2)
            x, y = rng.choices(floats[-8:], k=2)
            i, j = rng.choices(indices, k=2)
            roll, name = rng.random(), self.count + 1
            if self.callees and roll < 0.03:
                floats.append(emit(f"func.call @{rng.choice(self.callees)}({a}, {x}, %n, %m) : {SIGNATURE}"))
            elif self.callees and roll < 0.12 and depth == 0:
                less = emit(f"arith.cmpi ult, {a}, {b} : i32")
                self.do(f"cf.cond_br {less}, ^then{name}, ^join{name}({y} : f32)", f"^then{name}:")
                last = self.statements(rng.randrange(2, 8), integers, floats, indices, 1)
                self.do(f"cf.br ^join{name}({last} : f32)", f"^join{name}(%p{name}: f32):")
                floats.append(f"%p{name}")
            elif roll < 0.28:
                integers.append(emit(f"arith.{rng.choice(INTEGER_OPS)} {a}, {b} : i32"))
            elif roll < 0.56:
                floats.append(emit(f"arith.{rng.choice(FLOAT_OPS)} {x}, {y} : f32"))
            elif roll < 0.62:
                integers.append(emit(f"arith.constant {rng.randrange(1000)} : i32"))
            elif roll < 0.66:
                floats.append(emit(f"arith.constant {rng.randrange(400) / 8} : f32"))
            elif roll < 0.72:
                less = emit(f"arith.cmpi slt, {a}, {b} : i32")
                floats.append(emit(f"arith.select {less}, {x}, {y} : f32"))
            elif roll < 0.76:
                floats.append(emit(f"arith.sitofp {a} : i32 to f32"))
            elif roll < 0.86:
                floats.append(emit(f"memref.load %m[{i}, {j}] : {MEMORY}"))
            elif roll < 0.94:
                self.do(f"memref.store {x}, %m[{i}, {j}] : {MEMORY}")
            elif roll < 0.97 and depth < 3:
                result = emit(f"scf.for %i{name} = %zero to %n step %one iter_args(%s{name} = {x}) -> (f32) {{")
                self.region(integers, [*floats, f"%s{name}"], [*indices, f"%i{name}"], depth, "}")
                floats.append(result)
            elif depth < 3:
                result = emit(f"scf.if {emit(f'arith.cmpf olt, {x}, {y} : f32')} -> (f32) {{")
                self.region(integers, floats, indices, depth, "} else {")
                self.region(integers, floats, indices, depth, "}")
                floats.append(result)
        return floats[-1]

    def region(self, integers, floats, indices, depth, closing):
        last = self.statements(self.rng.randrange(3, 12), integers, floats, indices, depth + 1)
        self.do(f"scf.yield {last} : f32", closing)


def scalar_module(ops, ops_per_function=300, with_calls=False):
    """About `ops` arith, scf and memref ops; `with_calls` adds calls and branches."""
    rng, total = random.Random(0), 0
    lines, callees = [f"func.func private @outside{SIGNATURE}"], ["outside"]
    while total < ops:
        function = _Function(rng, callees if with_calls else [])
        result = function.statements(min(ops, ops_per_function), ["%a"], ["%x"], ["%zero", "%one"], 0)
        callees.append(f"f{total}")
        lines += [
            f"func.func @f{total}(%a: i32, %x: f32, %n: index, %m: {MEMORY}) -> f32 {{",
            "%zero = arith.constant 0 : index",
            "%one = arith.constant 1 : index",
            *function.lines,
            f"return {result} : f32",
            "}",
        ]
        total += function.count + 4
    return "\n".join(lines) + "\n"


_STRUCTURED = """
func.func @tensors{id}(%a: tensor<{m}x{k}xf32>, %b: tensor<{k}x{n}xf32>, %at: index) -> tensor<{m}x{n}xf32> {{
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<{m}x{n}xf32>
  %0 = linalg.fill ins(%zero : f32) outs(%empty : tensor<{m}x{n}xf32>) -> tensor<{m}x{n}xf32>
  %1 = linalg.matmul ins(%a, %b : tensor<{m}x{k}xf32>, tensor<{k}x{n}xf32>)
    outs(%0 : tensor<{m}x{n}xf32>) -> tensor<{m}x{n}xf32>
  %2 = linalg.generic {{indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}}
    ins(%1 : tensor<{m}x{n}xf32>) outs(%empty : tensor<{m}x{n}xf32>) {{
  ^bb0(%in: f32, %out: f32):
    %larger = arith.maximumf %in, %zero : f32
    linalg.yield %larger : f32
  }} -> tensor<{m}x{n}xf32>
  %3 = tensor.extract_slice %2[%at, 0] [4, 8] [1, 1] : tensor<{m}x{n}xf32> to tensor<4x8xf32>
  %4 = vector.transfer_read %3[%at, %at], %zero {{in_bounds = [true, true]}} : tensor<4x8xf32>, vector<4x8xf32>
  %5 = vector.extract %4[1] : vector<8xf32> from vector<4x8xf32>
  %6 = vector.fma %5, %5, %5 : vector<8xf32>
  %7 = vector.broadcast %6 : vector<8xf32> to vector<4x8xf32>
  %8 = vector.transfer_write %7, %3[%at, %at] : vector<4x8xf32>, tensor<4x8xf32>
  %9 = tensor.insert_slice %8 into %2[%at, 0] [4, 8] [1, 1] : tensor<4x8xf32> into tensor<{m}x{n}xf32>
  return %9 : tensor<{m}x{n}xf32>
}}
func.func @loops{id}(%a: memref<{m}x{n}xf32>, %b: memref<{m}x{n}xf32>, %size: index) {{
  affine.for %i = 0 to {m} {{
    affine.for %j = 1 to %size {{
      %0 = affine.load %a[%i, %j - 1] : memref<{m}x{n}xf32>
      %1 = affine.apply affine_map<(d)[s] -> (d * 2 + s)>(%j)[%size]
      %2 = affine.load %b[%i, %1] : memref<{m}x{n}xf32>
      %3 = arith.addf %0, %2 : f32
      affine.store %3, %b[%i, %j] : memref<{m}x{n}xf32>
    }}
  }}
  return
}}
llvm.func @low{id}(%p: !llvm.ptr, %i: i64) -> !llvm.struct<(f32, i64)> {{
  %0 = llvm.mlir.constant({k} : i64) : i64
  %1 = llvm.mul %i, %0 : i64
  %2 = llvm.getelementptr %p[%1] : (!llvm.ptr, i64) -> !llvm.ptr, f32
  %3 = llvm.load %2 : !llvm.ptr -> f32
  %4 = llvm.icmp "slt" %1, %0 : i64
  llvm.cond_br %4, ^store, ^done(%3 : f32)
^store:
  %5 = llvm.fmul %3, %3 : f32
  llvm.store %5, %2 : f32, !llvm.ptr
  llvm.br ^done(%5 : f32)
^done(%6: f32):
  %7 = llvm.mlir.poison : !llvm.struct<(f32, i64)>
  %8 = llvm.insertvalue %6, %7[0] : !llvm.struct<(f32, i64)>
  %9 = llvm.insertvalue %1, %8[1] : !llvm.struct<(f32, i64)>
  llvm.return %9 : !llvm.struct<(f32, i64)>
}}"""
_OPS_PER_COPY = 45


def structured_module(ops):
    """About `ops` linalg, tensor, vector, affine and llvm ops, in short functions of many shapes."""
    rng = random.Random(0)
    copies = (
        _STRUCTURED.format(id=number, **{size: 8 << rng.randrange(6) for size in "mkn"})
        for number in range(ops // _OPS_PER_COPY)
    )
    return "#same = affine_map<(i, j) -> (i, j)>" + "".join(copies) + "\n"


def _functions(count, signature, step, steps, end):
    body = "".join(map(step, range(steps)))
    return "".join(f"func.func @f{n}{signature} {{\n{body}{end}\n}}\n" for n in range(count))


def tensor_module(count):
    """Each function is ten layers of a network."""
    rows, weights = "tensor<?x64xf32>", "tensor<64x64xf32>"

    def layer(n):
        return f"""%a{n} = linalg.matmul ins(%v{n}, %w : {rows}, {weights}) outs(%v0 : {rows}) -> {rows}
            %b{n} = linalg.add ins(%a{n}, %v{n} : {rows}, {rows}) outs(%v0 : {rows}) -> {rows}
            %v{n + 1} = linalg.exp ins(%b{n} : {rows}) outs(%v0 : {rows}) -> {rows}\n"""

    return _functions(count, f"(%v0: {rows}, %w: {weights}) -> {rows}", layer, 10, f"return %v10 : {rows}")


def vector_module(count):
    """Each function is five transfers out and back, which may be out of bounds."""
    tile = "vector<4x8xf32>"

    def transfer(n):
        return f"""%x{n} = vector.transfer_read %m[%n, %n], %p : {MEMORY}, {tile}
            %y{n} = arith.mulf %x{n}, %x{n} : {tile}
            vector.transfer_write %y{n}, %m[%n, %n] : {tile}, {MEMORY}\n"""

    return _functions(count, f"(%m: {MEMORY}, %n: index, %p: f32)", transfer, 5, "return")
