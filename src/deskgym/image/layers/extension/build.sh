# A task's own layer. The recipe adds packages.txt and script.sh.
apt-get update --error-on=any
xargs --no-run-if-empty --arg-file=/run/layer/packages.txt \
    apt-get install --yes --no-install-recommends -o APT::Status-Fd=3 -o Dpkg::Use-Pty=0 3>&1
bash -euo pipefail /run/layer/script.sh
apt-get clean
rm -rf /var/lib/apt/lists/*
chown -R user:user /home/user
