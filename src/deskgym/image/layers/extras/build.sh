export HOME=/tmp PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

rm /usr/lib/python3*/EXTERNALLY-MANAGED  # Tasks and agents use pip as on Ubuntu 22.04.
pip install --no-deps --no-build-isolation --requirement /run/layer/requirements.txt
echo progress::20

apt-get update --error-on=any
apt-get install --yes --no-install-recommends gnome-menus patchelf tcc tinyproxy
for name in file_dialogs file_names first_dialogs paused_video portal removed_shapes rename sheet_pool; do
    tcc -shared -nostdlib -o /usr/local/lib/deskgym-$name.so /run/layer/$name.c
done
# Unlike LD_PRELOAD, this holds however the program is started, and its children do not inherit it.
patchelf --add-needed /usr/local/lib/deskgym-paused_video.so /usr/bin/vlc
patchelf --add-needed /usr/local/lib/deskgym-portal.so /usr/bin/nautilus
patchelf --add-needed /usr/local/lib/deskgym-first_dialogs.so /usr/lib/libreoffice/program/soffice.bin
patchelf --add-needed /usr/local/lib/deskgym-removed_shapes.so /usr/lib/libreoffice/program/soffice.bin
reader=/usr/lib/libreoffice/program/libscfiltlo.so
sed -i 's/ThreadPool20getSharedOptimalPool/ThreadPool20getWorkbookSheetPool/' $reader
grep -q getWorkbookSheetPool $reader
patchelf --add-needed /usr/local/lib/deskgym-sheet_pool.so $reader
apt-get purge --yes patchelf tcc
apt-get clean
rm -rf /var/lib/apt/lists/*
echo progress::40

pip install --target /tmp/installer py-rattler==0.30.0
PYTHONPATH=/tmp/installer python3 /run/layer/install_code_server.py
rm -rf /opt/code-server/include
