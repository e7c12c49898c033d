# An application's first start is its slowest, and it remembers that its window was maximised.
set -a
. /usr/share/deskgym/environment
set +a

mkfifo /tmp/x-ready
install -d -m 1777 /tmp/.X11-unix
runuser -u user -- Xvfb :0 -screen 0 1920x1080x24 -dpi 96 -noreset -ac -displayfd 1 >/tmp/x-ready &
read -r </tmp/x-ready
/usr/share/deskgym/session gnome
runuser -u user -- python3 /run/layer/start_once.py

pkill -KILL -u user
cd /home/user
rm -rf .cache/{google-chrome,mozilla} .config/{google-chrome,Code/browser}/Singleton* .config/Code/logs
rm -rf .config/google-chrome/Default/Sessions .local/share/recently-used.xbel .config/pulse
find . -name lock -type l -delete
