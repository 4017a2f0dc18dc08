#!/bin/sh
# Builds the environments in which real trainers load our exports:
#
#     PYTHON312=python3.12 test/loaders/build.sh FOLDER [lerobot]
#     LOADERS=FOLDER pytest -m slow test/loaders
#
# They are apart from the project's own, since they need another Python and gigabytes that an
# export does not. If PYTHON312 already has torch and torchvision, such as CPU builds, those are
# used; otherwise pip fetches its default ones. With `lerobot`, only that one is built.
# A second run does only what has changed.
set -eu

folder=${1:?"give a folder for the environments, as in: $0 .loaders"}
python=${PYTHON312:-python3.12}
unset PYTHONPATH  # A sourced ROS puts packages for another Python there.

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
    echo "error: $python is not Python 3.12 or newer: name one in PYTHON312." >&2
    exit 2
fi

# install ENVIRONMENT PIP_ARGUMENTS...
install() {
    home=$folder/$1
    shift
    stamp=$home/.installed-$(echo "$@" | cksum | cut -d ' ' -f 1)
    [ -e "$stamp" ] && return
    [ -x "$home/bin/python" ] || "$python" -m venv --system-site-packages "$home"
    "$home/bin/python" -m pip install --no-compile "$@"
    touch "$stamp"
}

install lerobot 'lerobot[dataset,accelerate-dep]==0.7.1' h5py psutil
install lerobot --no-deps --editable "$(dirname "$0")/../../plugins/lerobot"
[ "${2:-}" = lerobot ] && exit
# Its dataset class needs none of its simulators and renderers.
install lerobot --no-deps robomimic==0.3.0
install tensorflow tensorflow-cpu==2.22.0 tensorflow-datasets==4.9.10 importlib-resources
