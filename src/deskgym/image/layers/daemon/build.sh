mkdir -p /opt/deskgym /usr/share/deskgym
cp -r /run/layer/deskgym /opt/deskgym/
python3 -m compileall -q /opt/deskgym

{
    dpkg-query --show --showformat '${Package}\t${Version}\n'
    pip list --format=freeze --path /usr/local/lib/python3*/dist-packages | sed 's/^/pip:/; s/==/\t/'
    jq -r '"conda:\(.name)\t\(.version)"' /opt/code-server/conda-meta/*.json
} > /usr/share/deskgym/packages.tsv
