"""Host names and certificates for one episode. The keys stay outside the desktop."""

import base64
import shlex
import ssl
from collections.abc import Sequence

import trustme

from deskgym.core.desktop import Desktop
from deskgym.core.errors import HarnessError

_INSTALL = """
set -e
echo 127.0.0.1 "$@" >> /etc/hosts
root=/usr/local/share/ca-certificates/example-trust.crt
tee $root >> /etc/ssl/certs/ca-certificates.crt
mkdir -p /etc/chromium/policies/managed /etc/thunderbird/policies /etc/firefox/policies
echo {chromium} > /etc/chromium/policies/managed/example-trust.json
for file in /etc/firefox/policies/policies.json /etc/thunderbird/policies/policies.json; do
    [ -f $file ] || echo '{{}}' > $file
    # Gecko is told the names, since it cannot look them up once its cache has expired: it then asks for IPv4 with
    # AI_ADDRCONFIG, which glibc refuses on a machine that has only a loopback.
    merged=$(jq --arg root $root --arg hosts "$(IFS=,; echo "$*")" '.policies.Certificates.Install += [$root]
        | .policies.Preferences["network.dns.localDomains"] = {{Value: $hosts, Status: "locked"}}' $file)
    printf '%s\\n' "$merged" > $file
done
"""


class Trust:
    """A certificate for `hosts`, from an authority that exists for this episode alone."""

    def __init__(self, hosts: Sequence[str]) -> None:
        self._hosts = hosts
        self._authority = trustme.CA(organization_name="Example Trust Services", organization_unit_name="Root")
        leaf = self._authority.issue_cert(
            *hosts, common_name=hosts[0][:64], organization_name="Example Hosting", organization_unit_name="Servers"
        )
        self.pem: bytes = leaf.private_key_and_cert_chain_pem.bytes()
        """The private key and the certificate."""
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        leaf.configure_cert(self.context)

    def install(self, desktop: Desktop) -> None:
        """Point the names at the desktop's loopback, and make the system, the browsers and Thunderbird trust them."""
        root = self._authority.cert_pem.bytes()
        policy = f'{{"CACertificates": ["{base64.b64encode(ssl.PEM_cert_to_DER_cert(root.decode())).decode()}"]}}'
        script = _INSTALL.format(chromium=shlex.quote(policy))
        result = desktop.run(["sh", "-c", script, "sh", *self._hosts], stdin=root, root=True)
        if result.returncode:
            raise HarnessError(f"Cannot install the services' certificate: {result.stderr.decode(errors='replace')}")
