"""A real KDC on a free loopback port, with two realms, and clusters set up as docs/kerberos.md says."""

import contextlib
import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.harness.cluster import Cluster, ClusterFactory
from tests.harness.ports import free_port
from tests.harness.programs import run
from tests.harness.waiting import wait_until

REALM = "EXAMPLE.COM"
OTHER_REALM = "OTHER.ORG"  # Its users can get tickets for our services.
RULES = rf"""
    RULE:[2:$1/$2@$0](etl/.*@{REALM})s/.*/etl/
    RULE:[1:$1@$0](guest@{OTHER_REALM})s/@.*/-of-other/
    DEFAULT
"""


def tool(name: str) -> str:
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    return found or pytest.skip(f"{name} is missing; `scripts/test cluster` installs it")


class Kdc:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.krb5_conf = folder / "krb5.conf"
        # For a process with no ticket.
        self.env = {
            "KRB5_CONFIG": str(self.krb5_conf),
            "KRB5_KDC_PROFILE": str(self.krb5_conf),
            "KRB5RCACHEDIR": str(folder),
            "KRB5CCNAME": str(folder / "no-tickets"),
        }

    def admin(self, *command: str | Path, realm: str = REALM) -> None:
        run(tool("kadmin.local"), "-r", realm, *command, env=self.env)

    def keytab(self, principal: str, life: str = "1h") -> Path:
        """Adds the principal, unless it is there."""
        file = self.folder / f"{principal.replace('/', '_')}.keytab"
        realm = principal.partition("@")[2] or REALM
        if not file.exists():
            self.admin("addprinc", "-randkey", "-maxlife", life, principal, realm=realm)
            self.admin("ktadd", "-k", file, principal, realm=realm)
        return file

    def kinit(self, principal: str) -> dict[str, str]:
        """The environment of a process that has its ticket."""
        keytab = self.keytab(principal)
        env = self.env | {"KRB5CCNAME": str(keytab.with_suffix(".tickets"))}
        run(tool("kinit"), "-kt", keytab, principal, env=env)
        return env

    def settings(self) -> dict[str, str]:
        return {
            "hadoop.security.authentication": "kerberos",
            "hadoop.security.auth_to_local": RULES,
            "dfs.namenode.kerberos.principal": f"nn/_HOST@{REALM}",
            "dfs.namenode.keytab.file": str(self.keytab("nn/localhost")),
            "yarn.resourcemanager.principal": f"rm/_HOST@{REALM}",
            "yarn.resourcemanager.keytab": str(self.keytab("rm/localhost")),
            "dfs.web.authentication.kerberos.principal": f"HTTP/_HOST@{REALM}",
            "dfs.web.authentication.kerberos.keytab": str(self.keytab("HTTP/localhost")),
            "hadoop.proxyuser.hive.hosts": "localhost",
            "hadoop.proxyuser.hive.users": "*",
        }

    def start_cluster(self, factory: ClusterFactory, ha: bool = False) -> Cluster:
        """Anybody may write in its /shared."""
        cluster = factory.unstarted(self.folder / ("ha" if ha else "cluster"))
        cluster.start(datanodes=1, ha=ha, settings=self.settings(), env=self.env)
        cluster.dfs("-mkdir", "-p", "/shared", "/user", env=self.env)
        cluster.dfs("-chmod", "1777", "/shared", "/user", env=self.env)
        return cluster


def configuration(folder: Path, port: int) -> str:
    realms = "".join(
        f"""{realm} = {{
            kdc = 127.0.0.1:{port}
            database_name = {folder}/{realm}.db
            key_stash_file = {folder}/{realm}.stash
        }}
        """
        for realm in (REALM, OTHER_REALM)
    )
    text = f"""[libdefaults]
        default_realm = {REALM}
        dns_canonicalize_hostname = false
        dns_lookup_kdc = false
        qualify_shortname = ""
        udp_preference_limit = 1
        [domain_realm]
        localhost = {REALM}
        [kdcdefaults]
        kdc_listen = 127.0.0.1:{port}
        kdc_tcp_listen = 127.0.0.1:{port}
        [logging]
        default = FILE:{folder}/kdc.log
        [realms]
        {realms}"""
    return "".join(line.strip() + "\n" for line in text.splitlines())


@contextlib.contextmanager
def run_kdc(folder: Path) -> Iterator[Kdc]:
    folder.mkdir()
    kdc = Kdc(folder)
    port = free_port()
    kdc.krb5_conf.write_text(configuration(folder, port))
    shared_secret = os.urandom(16).hex()
    for realm in (REALM, OTHER_REALM):
        run(tool("kdb5_util"), "-r", realm, "-P", os.urandom(16).hex(), "create", "-s", env=kdc.env)
        kdc.admin("addprinc", "-pw", shared_secret, f"krbtgt/{REALM}@{OTHER_REALM}", realm=realm)

    def listens() -> bool:
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([tool("krb5kdc"), "-n", "-r", REALM, "-r", OTHER_REALM], env=kdc.env) as process:
        try:
            wait_until(listens, "the KDC to listen")
            yield kdc
        finally:
            process.kill()
