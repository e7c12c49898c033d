# A task's own date and time. Nothing loads the library until set-clock has run.
installed() { dpkg-query --show --showformat '${Package}\n' | sort; }
installed > /tmp/installed-before
apt-get update --error-on=any
apt-get install --yes --no-install-recommends gcc libc6-dev
gcc -O2 -Wall -Werror -shared -fPIC -s -Wl,-z,now,-Bsymbolic -o /usr/local/lib/deskgym-clock.so /run/layer/clock.c
installed | comm -13 /tmp/installed-before - | xargs --no-run-if-empty apt-get purge --yes
apt-get clean
rm -rf /var/lib/apt/lists/* /tmp/installed-before
install /run/layer/set-clock /usr/share/deskgym/

# The home folder must not show the day of the build, which may lie in a task's future. LibreOffice would register its
# extensions again if its stamps were older than they are.
find /home/user ! -name lastsynchronized -exec touch --no-dereference --date='2024-01-08 09:00' {} +
