export HOME=/tmp PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

rm /usr/lib/python3*/EXTERNALLY-MANAGED  # Tasks and agents use pip as on Ubuntu 22.04.
pip install --no-deps --no-build-isolation --requirement /run/layer/requirements.txt
echo progress::30

pip install --target /tmp/installer py-rattler==0.30.0
PYTHONPATH=/tmp/installer python3 /run/layer/install_code_server.py
rm -rf /opt/code-server/include
