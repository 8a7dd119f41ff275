"""No Python call crashes the interpreter. Each test has a process of its own, in case one does."""

import signal
import subprocess
import sys
import time

import pytest

from tests.support import ROOT, python

T = "tensor<?xf32>"
ADD = f"func.func @f(%x: {T}) -> {T} {{ %y = arith.addf %x, %x : {T} return %y : {T} }}"
PRELUDE = f"""
        import gc, os, threading, numpy as np, mlirc.api
        from mlirc.dialects import arith, func, scf
        from mlirc.ir import Builder, CompileError, verify
        from mlirc.rewrite import Lowering, Rules, Variable
        from mlirc.rewrite.cse import cse
        ADD, x = {ADD!r}, np.ones(300_000, "f4")
"""


@pytest.mark.parametrize("first", [0, 1000])
def test_random_calls_on_live_stale_and_foreign_handles(first):
    assert python("from tests.safety.monkey import play; play(int(__import__('sys').argv[1]), 150)", first, cwd=ROOT)


def test_a_pattern_that_raises_leaves_the_module_usable():
    assert "0.0" not in python(f"""{PRELUDE}
        module, rules, lowering = mlirc.parse(ADD), Rules(), Lowering()
        @rules.on(arith.AddF)
        @lowering(arith.AddF)
        def broken(op, b):
            op.lhs * op.rhs
            raise KeyError
        for each in (rules, lowering):
            try:
                each.apply(module)
            except KeyError:
                print(mlirc.compile(module)["f"](x)[0])
        """)


def test_rules_that_undo_each_other_are_named():
    message = python(f"""{PRELUDE}
        a, b = Variable("a"), Variable("b")
        there = arith.AddF(a, b) >> arith.SubF(a, b)
        back = arith.SubF(a, b) >> arith.AddF(a, b)
        try:
            Rules(there, back).apply(mlirc.parse(ADD))
        except CompileError as problem:
            print(there.origin in str(problem), back.origin in str(problem))
        """)
    assert message == "True True\n"


def test_nesting_that_is_built_too_deep_is_an_error():
    assert python(f"""{PRELUDE}
        module = mlirc.parse("func.func @f(%c: i1) {{ return }}")
        b, entry = Builder(module), module.lookup("f").body.entry
        b.at_start(entry)
        for _ in range(100_000):
            b.at_end(b.op(scf.If, entry.arguments[0]).regions[0].add_block())
        for use in (verify, str, mlirc.compile, lambda m: b.clone(m.lookup("f")), Rules().apply, cse):
            try:
                use(module)
            except (CompileError, RecursionError, ValueError):
                pass
        print(len(module.walk()))
        module.lookup("f").erase()
        """)


def test_threads_compile_call_and_fork_at_once():
    assert (
        python(f"""{PRELUDE}
        def work(number):
            for _ in range(5):
                result = mlirc.compile(ADD.replace("addf", ("addf", "mulf")[number % 2]))["f"](x)
                gc.collect()  # the result outlives its library
                good.append((result == 2 - number % 2).all())
        good, threads = [], [threading.Thread(target=work, args=[n]) for n in range(4)]
        [each.start() for each in threads]
        for _ in range(3):
            if not (child := os.fork()):
                os._exit(int(mlirc.compile(ADD)["f"](x)[-1] != 2))
            good.append(os.waitpid(child, 0)[1] == 0)
        [each.join() for each in threads]
        print(sum(good))
        """)
        == "23\n"
    )


def test_ctrl_c_stops_a_long_pass():
    program = """if True:
        import mlirc, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
        body = "".join(f"%v{n + 1} = arith.xori %v{n}, %v{n // 2} : i32\\n" for n in range(400_000))
        module = mlirc.parse(f"func.func @f(%v0: i32) -> i32 {{ {body} return %v400000 : i32 }}")
        print(flush=True)
        module.run_passes(",".join(["canonicalize"] * 50_000))
    """
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=20)[1]
