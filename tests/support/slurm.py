"""A private SLURM cluster of one node on loopback, and a stand-in for one."""

import socket
import subprocess
from contextlib import ExitStack, contextmanager

from support.running import wait_until

PROGRAMS = ("mungekey", "munged", "slurmctld", "slurmd", "sbatch")
_CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES
"""


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listed(*command):
    return subprocess.run([*command, "--noheader"], capture_output=True, text=True).stdout


@contextmanager
def slurm_cluster(folder, monkeypatch):
    host = socket.gethostname().partition(".")[0]
    ports = (_free_port(), _free_port())
    (folder / "slurm.conf").write_text(_CONFIGURATION.format(host=host, ports=ports, folder=folder))
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    subprocess.run(["mungekey", "--keyfile", folder / "munge.key"], check=True)
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
    with ExitStack() as stack:

        def serve(*command):
            daemon = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(daemon.terminate)

        serve("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists)
        serve("slurmctld", "-D")
        serve("slurmd", "-D")
        wait_until(lambda: "idle" in listed("sinfo"))
        yield


_STAND_INS = {
    "sbatch": """
        id=$(($(ls *.job 2>/dev/null | wc -l) + 1)) && cp "$1" $id.job
        case $(sed -n ${id}p fates) in
            refuse) echo invalid partition >&2; exit 1;;
            queue) echo > $id.queued;;
            run) bash $id.job >/dev/null 2>&1 & echo $! > $id.queued;;
        esac
        echo Submitted batch job $id""",
    "squeue": "touch asked; ls | sed -n 's/.queued$//p'",
    "scancel": "echo $1 >> cancelled; xargs -r kill < $1.queued; rm $1.queued",
}


class StandIn:
    """Puts scripts in the place of SLURM's three commands."""

    def __init__(self, folder, monkeypatch):
        self._folder = folder
        folder.mkdir()
        for name, body in _STAND_INS.items():
            (folder / name).write_text(f'#!/bin/sh\ncd "$(dirname "$0")"\n{body}\n')
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(folder), prepend=":")

    def will(self, *fates):
        """Say for each job to come: "run", "queue" for ever, "die" at once, or "refuse"."""
        (self._folder / "fates").write_text("\n".join(fates) + "\n")

    def script(self, job_id):
        return (self._folder / f"{job_id}.job").read_text().splitlines()

    def was_asked(self):
        return (self._folder / "asked").exists()

    def cancelled(self):
        return (self._folder / "cancelled").read_text().split()
