# The image keeps apt's own example as its sources. The build uses the host's, if it lent any.
grep '^deb ' /usr/share/doc/apt/examples/sources.list | sed 's/ main .*/ main/' > /etc/apt/sources.list

cat > /etc/dpkg/dpkg.cfg.d/deskgym <<'END'
path-exclude=/usr/share/doc/*
path-include=/usr/share/doc/*/copyright
path-exclude=/usr/share/help/*
path-exclude=/usr/share/locale/*/*
path-exclude=/usr/share/man/*/*
path-include=/usr/share/man/man[1-8]/*
END
printf '#!/bin/sh\nexit 101\n' > /usr/sbin/policy-rc.d  # Packages must not start services.
chmod +x /usr/sbin/policy-rc.d

apt-get update --error-on=any
sed 's/#.*//' /run/layer/packages.txt |
    xargs apt-get install --yes --no-install-recommends -o APT::Status-Fd=3 -o Dpkg::Use-Pty=0 3>&1
apt-get clean
rm -rf /var/lib/apt/lists/*
