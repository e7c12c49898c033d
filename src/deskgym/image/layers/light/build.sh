# The light session: Openbox, with GNOME Shell's work area and height of title bars, so that windows lie where they do there.
apt-get update --error-on=any
apt-get install --yes --no-install-recommends gir1.2-wnck-3.0 openbox
apt-get clean
rm -rf /var/lib/apt/lists/*
cp -r /run/layer/files/. /
