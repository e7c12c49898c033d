cp -r /run/layer/files/. /
chmod +x /usr/local/bin/{code,nautilus,timedatectl} /usr/bin/google-chrome-stable /usr/share/deskgym/{browser,session,user-session}
ln -s google-chrome-stable /usr/bin/google-chrome
ln -s /usr/bin/google-chrome-stable /usr/local/bin/chromium
python3 /run/layer/retitle_chromium.py
python3 /run/layer/patch_code.py
sed -i '/^export MOZ_APP_LAUNCHER$/a . /usr/share/deskgym/thunderbird-environment' /usr/bin/thunderbird
grep -q deskgym /usr/bin/thunderbird
sed -i 's|=/usr/bin/nautilus|=/usr/local/bin/nautilus|' /usr/share/dbus-1/services/*{Nautilus,FileManager1}.service
echo /opt/deskgym > "$(python3 -c 'import site; print(site.getsitepackages()[0])')/deskgym.pth"

echo desktop > /etc/hostname
printf '127.0.0.1 localhost desktop\n::1 localhost\n' > /etc/hosts
: > /etc/resolv.conf
# One machine id for all desktops: PulseAudio and Chromium tie their saved state to it.
echo 6465736b67796d000000000000000001 > /etc/machine-id
ln -sf /etc/machine-id /var/lib/dbus/machine-id
ln -sf /usr/share/zoneinfo/America/New_York /etc/localtime
rm /etc/timezone  # Nothing would keep it up to date.
sed -i 's|^Exec=.*|Exec=/lib/systemd/systemd-timedated|' /usr/share/dbus-1/system-services/*.timedate1.service
echo 'en_US.UTF-8 UTF-8' > /etc/locale.gen
locale-gen

useradd --create-home --uid 1000 --groups sudo --shell /bin/bash --comment User user
echo user:password | chpasswd
touch /home/user/{.sudo_as_admin_successful,.Xauthority}
mkdir -p /home/user/.local/share/gnome-shell
touch /home/user/.local/share/gnome-shell/lock-warning-shown
cp -r /run/layer/home/. /home/user/
chown -R user:user /home/user
runuser -u user -- xdg-user-dirs-update

# Services that start with the session, take memory, and have nothing to do in a container.
rm /usr/share/dbus-1/services/{org.gnome.Shell.CalendarServer,org.gnome.Shell.Screencast}.service
rm /usr/share/dbus-1/services/*{Tracker,UDisks2}*.service /usr/share/gvfs/remote-volume-monitors/udisks2.monitor
rm /usr/share/dbus-1/system-services/org.freedesktop.{ColorManager,UDisks2}.service

# Settings scales every wallpaper down when it opens, which takes 20 s for all of them.
find /usr/share/gnome-background-properties -name '*.xml' ! -name 'debian-[ehm]*' -delete

rm /usr/share/applications/{chromium,python3.11}.desktop
rm /usr/share/applications/display-im6.q16.desktop  # ImageMagick's viewer would become the default for TIFF.
cp /opt/code-server/share/code-server/src/browser/media/pwa-icon-192.png /usr/share/pixmaps/code.png
sed -i 's/"name\(Short\|Long\)": "code-server"/"name\1": "Visual Studio Code"/' \
    /opt/code-server/share/code-server/lib/vscode/product.json
# As defaults, these stay out of the user's settings.json, which tasks overwrite and grade.
defaults=$(jq -c . /usr/share/deskgym/code-defaults.json)
server=/opt/code-server/share/code-server/lib/vscode/out/server-main.js
sed -i "s|,enableWorkspaceTrust:|,configurationDefaults:$defaults&|" $server
grep -qF "$defaults" $server
sed -i 's/^StartupWMClass=.*/StartupWMClass=thunderbird/' /usr/share/applications/thunderbird.desktop
sed -i 's/^Logo=1/Logo=0/' /etc/libreoffice/sofficerc
echo '(marching-ants-speed 10000)' >> /etc/gimp/2.0/gimprc  # The slowest: a selection's outline never stops.

# GNOME runs thumbnailers in bubblewrap, which cannot mount anything here, unless SNAP_NAME says that they are in a
# sandbox already. Other libraries read that variable too, so this one library gets another name for it.
for library in /usr/lib/*/libgnome-desktop-[34].so.*.*; do
    sed -i 's/SNAP_NAME/SANDBOXED/' "$library"
    grep -q SANDBOXED "$library"
done

# Without a graphics card, VLC's plain X11 output is the cheapest. It is chosen whatever the user's settings are.
rm /usr/lib/*/vlc/plugins/video_output/lib{gl,gles2}_plugin.so
/usr/lib/*/vlc/vlc-cache-gen /usr/lib/*/vlc/plugins

sed -i '/rights="none" pattern="\(PS[23]\?\|EPS\|PDF\|XPS\)"/d' /etc/ImageMagick-6/policy.xml
setcap -r /usr/bin/ping || [ -z "$(getcap /usr/bin/ping)" ]  # It could not start with a capability that desktops lack.

# As on Ubuntu, VLC opens MP4 but is not yet the default video player: a task asks to make it so.
videos=$(grep '^MimeType=' /usr/share/applications/vlc.desktop | grep -o 'video/[^;]*' | grep -v 'mp4\|m4v')
echo "MimeType=$(printf '%s;' $videos)" >> /usr/share/applications/ffplay.desktop
printf '%s=ffplay.desktop\n' $videos >> /etc/xdg/mimeapps.list

glib-compile-schemas --strict /usr/share/glib-2.0/schemas
update-desktop-database
fc-cache --force --system-only
