# shellcheck shell=bash
# Finds, or installs, the programs that the tests, the linters and the benchmark use.
# Source it from the project's root. What comes from PyPI and npm stays under target/.

export TEST_TOOLS=${CARGO_TARGET_DIR:-$PWD/target}/tools
PATH=$PATH:/usr/sbin

fail() {
    echo "error: $*" >&2
    exit 1
}

# The Postgres on the PATH, or else Debian's newest, whose server programs are kept off it.
find_postgres() {
    local initdb
    initdb=$(command -v initdb ||
        printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort --version-sort | tail -n 1)
    if [[ -x $initdb ]]; then PATH=$(dirname "$(realpath "$initdb")"):$PATH; fi
}

has_package() {
    case $1 in
    postgresql) find_postgres && hash initdb postgres psql pg_isready pg_dump ;;
    chromium) command -v "${CHROMIUM:-chromium}" ;;
    chromium-driver) command -v chromedriver ;;
    lua-check) command -v luacheck ;;
    nginx-light) command -v nginx ;;
    zbar-tools) command -v zbarimg ;;
    python3-venv) python3 -c 'import ensurepip, venv' ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

# Takes the names of Debian packages.
need_packages() {
    local package missing=() as_root=()
    for package; do has_package "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then as_root=(sudo); fi
    if ! command -v apt-get >/dev/null || ! "${as_root[@]}" true; then
        fail "install these first (the names are Debian's): ${missing[*]}"
    fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}"
    find_postgres
}

need_python_tools() {
    local venv=$TEST_TOOLS/python
    if ! cmp --silent tests/requirements.txt "$venv/requirements.txt"; then
        need_packages python3-venv
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --requirement tests/requirements.txt
        cp tests/requirements.txt "$venv/"
    fi
    PATH=$venv/bin:$PATH
}

need_node_tools() {
    local prefix=$TEST_TOOLS/node
    if ! cmp --silent tests/package.json "$prefix/installed.json"; then
        need_packages npm
        mkdir -p "$prefix"
        cp tests/package.json "$prefix/"
        npm install --prefix "$prefix" --silent --no-audit --no-fund --ignore-scripts
        cp tests/package.json "$prefix/installed.json"
    fi
    PATH=$prefix/node_modules/.bin:$PATH
}
