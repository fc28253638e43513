"""Signals, threads, forks, missing libraries, and the command."""

import os
import pty
import shutil
import signal
import subprocess
import sys
import termios
import threading
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, couette, python, wall

import schlieren

COMMAND = shutil.which("schlieren", path=Path(sys.executable).parent)
ENDLESS = {"flow.stop": {"steps": 1e15}}


def interrupt(call):
    """Python sends the signal, which it can only while the call has released the GIL."""
    threading.Timer(0.7, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        call()


def test_a_flow_goes_on_after_ctrl_c_with_the_same_bits():
    simulation = schlieren.Simulation(couette(), set={"flow.viscosity": 1e-2, "flow.speed": 2})
    interrupt(lambda: simulation.advance(steps=10**15))
    simulation.advance(steps=3)
    fresh = schlieren.Simulation(couette(), set={"flow.viscosity": 1e-2, "flow.speed": 2})
    fresh.advance(steps=simulation.steps)
    assert np.array_equal(simulation.field("velocity"), fresh.field("velocity"))


def test_light_goes_on_after_ctrl_c():
    endless = {"light.source.lamp.photons": 1e15, "light.output.hits": False}
    simulation = schlieren.Simulation(wall(), set=endless)
    interrupt(simulation.trace)
    simulation.set({"light.source.lamp.photons": 6000})
    assert simulation.trace().solids["detected"] == schlieren.run(wall()).solids["detected"]


def test_a_run_that_ctrl_c_ends_leaves_a_checkpoint_before_python_exits():
    code = f"""
import conftest, os, schlieren, signal, threading, time
def stop():
    rows = "out/probes/middle.csv"
    while not os.path.exists(rows) or os.path.getsize(rows) < 99:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=stop).start()
schlieren.run(conftest.couette(), set={ENDLESS}, out="out")
"""
    outcome = python(code)
    assert outcome.returncode == -signal.SIGINT, outcome.stderr
    with pytest.warns(schlieren.CaseWarning, match="its status is `interrupted`"):
        schlieren.open("out")
    assert schlieren.Simulation(couette(), resume="out/checkpoint.bin").steps > 0


def test_ctrl_c_while_the_driver_compiles_harms_nothing():
    code = """
import conftest, os, schlieren, signal, threading
os.setpgid(0, 0)
schlieren.devices()
threading.Timer(0.5, os.killpg, [0, signal.SIGINT]).start()
try:
    schlieren.Simulation(conftest.couette()).advance(steps=10**15)
except KeyboardInterrupt:
    print(round(schlieren.run(conftest.couette()).probes["middle"]["ux"][-1], 3))
"""
    outcome = python(code, POCL_CACHE_DIR=os.getcwd(), SCHLIEREN_CACHE="off")
    assert (outcome.returncode, outcome.stdout) == (0, "0.5\n"), outcome.stderr


def test_a_fork_gets_an_error_and_exits_cleanly_beside_a_busy_thread():
    code = """
import conftest, os, schlieren, sys, threading
simulation = schlieren.Simulation(conftest.couette())
threading.Thread(target=simulation.advance, kwargs={"steps": 10**15}, daemon=True).start()
if os.fork() == 0:
    for call in (lambda: simulation.time, lambda: schlieren.run(conftest.couette())):
        try:
            call()
        except schlieren.DeviceError as error:
            print("spawn" in str(error))
else:
    print(os.wait()[1])
"""
    outcome = python(code)
    assert (outcome.returncode, outcome.stdout) == (0, "True\nTrue\n0\n"), outcome.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems come with a loader")
def test_without_a_loader_or_a_device_it_starts_and_says_what_to_install():
    Path("libOpenCL.so.1").write_text("not a library")
    code = "import schlieren\ntry: schlieren.devices()\nexcept schlieren.DeviceError as e: print(e)"
    assert "ocl-icd-libopencl1" in python(code, LD_LIBRARY_PATH=os.getcwd()).stdout
    nothing = {"OCL_ICD_VENDORS": os.getcwd(), "OCL_ICD_FILENAMES": ""}
    assert "apt install pocl-opencl-icd" in python(code, **nothing).stdout
    environment = os.environ | {"LD_LIBRARY_PATH": os.getcwd()}
    outcome = subprocess.run([COMMAND, "devices"], env=environment, capture_output=True, text=True)
    assert outcome.returncode == 1 and "ocl-icd-libopencl1" in outcome.stderr


def test_optional_packages_are_needed_only_when_they_are_called():
    code = """
import sys
sys.modules.update(dict.fromkeys(["xarray", "pyvista", "matplotlib", "pandas"]))
import conftest, schlieren
result = schlieren.run(conftest.couette())
assert "Key figures" in result._repr_html_()
for call in (result.to_xarray, result.to_pyvista, result.plot, result.probes["middle"].to_pandas):
    try:
        call()
    except ImportError as error:
        print(str(error).split(": ")[1])
"""
    names = ["xarray", "pyvista", "matplotlib", "pandas"]
    assert python(code).stdout.splitlines() == [f"pip install {name}" for name in names]


def test_a_terminal_gets_a_bar_and_a_log_does_not(monkeypatch, capsys):
    simulation = schlieren.Simulation(couette(), set=ENDLESS)
    interrupt(simulation.advance)
    assert capsys.readouterr().err == ""
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with open(terminal, "w") as stream:
        monkeypatch.setattr(sys, "stderr", stream)
        shown = []

        def stop_when_shown():
            shown.append(os.read(reader, 1000))
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=stop_when_shown).start()
        with pytest.raises(KeyboardInterrupt):
            simulation.advance(steps=10**12)
    assert b"flow" in shown[0] and b"/1.00T" in shown[0]


def test_the_command_runs_stops_cleanly_and_refuses_a_launcher():
    subprocess.run([sys.executable, "-m", "schlieren", "new", "flow"], check=True)
    run = [COMMAND, "run", "flow.toml", "--out", "out", "--set", "flow.stop={steps=1e15}"]
    launched = os.environ | {"OMPI_COMM_WORLD_SIZE": "4"}
    refused = subprocess.run(run, env=launched, capture_output=True, text=True)
    assert refused.returncode == 2 and "--features mpi" in refused.stderr
    with subprocess.Popen(run, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"flow:"))
        process.send_signal(signal.SIGINT)
        assert b"--resume" in process.stderr.read()
    assert process.returncode == 1 and Path("out/checkpoint.bin").exists()


def test_the_type_hints_are_those_of_the_schema():
    schema = subprocess.check_output([COMMAND, "schema"])
    written = subprocess.check_output(
        [sys.executable, ROOT / "scripts/write_keys.py"], input=schema
    )
    message = "run: schlieren schema | scripts/write_keys.py >python/schlieren/keys.py"
    assert written == Path(schlieren.keys.__file__).read_bytes(), message


def test_a_handler_can_save_the_simulation_that_it_has_interrupted():
    simulation = schlieren.Simulation(couette())
    usual = signal.signal(signal.SIGINT, lambda *_: simulation.save("state.bin"))
    try:
        interrupt(lambda: simulation.advance(steps=10**15))
    finally:
        signal.signal(signal.SIGINT, usual)
    assert schlieren.Simulation(couette(), resume="state.bin").steps == simulation.steps


def test_an_exit_handler_can_still_use_a_simulation():
    code = """
import atexit
atexit.register(lambda: print(simulation.advance(steps=3000) or simulation.steps))
import conftest, schlieren
simulation = schlieren.Simulation(conftest.couette())
"""
    assert python(code).stdout == "3000\n"
