export HOME=/tmp PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

rm /usr/lib/python3*/EXTERNALLY-MANAGED  # Tasks and agents use pip as on Ubuntu 22.04.
pip install --no-deps --no-build-isolation --requirement /run/layer/requirements.txt
echo progress::20

apt-get update --error-on=any
apt-get install --yes --no-install-recommends tcc tinyproxy
tcc -shared -nostdlib -o /usr/local/lib/deskgym-rename.so /run/layer/rename.c
tcc -shared -nostdlib -o /usr/local/lib/deskgym-file-dialogs.so /run/layer/file_dialogs.c
apt-get purge --yes tcc
apt-get clean
rm -rf /var/lib/apt/lists/*
echo progress::40

pip install --target /tmp/installer py-rattler==0.30.0
PYTHONPATH=/tmp/installer python3 /run/layer/install_code_server.py
rm -rf /opt/code-server/include
