# shellcheck shell=bash
# What the scripts share: installing tools, and running private services on loopback.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${XDG_CACHE_HOME:-$HOME/.cache}/linkmill/tools
rabbitmq_bin=${LINKMILL_TEST_RABBITMQ_BIN:-/usr/lib/rabbitmq/bin}
export PATH=$tools/bin:$rabbitmq_bin:$PATH:/usr/sbin

say() { echo "${0##*/}: $*" >&2; }

fail() {
    say "$@"
    exit 1
}

# need COMMAND=PACKAGE...: installs the Debian packages of the commands that are missing.
need() {
    local pair missing=() as_root=()
    for pair; do
        command -v "${pair%%=*}" >/dev/null || missing+=("${pair#*=}")
    done
    ((${#missing[@]})) || return 0
    command -v apt-get >/dev/null || fail "please install: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    say "installing ${missing[*]}. Debian may also start a server as a system service, which is not used here."
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

install_services() {
    need rabbitmq-server=rabbitmq-server redis-server=redis-server openssl=openssl ss=iproute2 cc=build-essential
    [[ -x $tools/bin/dynoxide ]] && return
    say "building dynoxide, a DynamoDB server, into $tools"
    cargo install --quiet --root "$tools" dynoxide-rs --version 3.2.0 --locked \
        --no-default-features --features native-sqlite,http-server,cli
}

# Puts cargo-deny on the PATH. Each version has its own folder, so that a new version here gets installed.
install_cargo_deny() {
    local version=0.19.0
    local prefix=$tools/cargo-deny-$version
    PATH=$prefix/bin:$PATH
    [[ -x $prefix/bin/cargo-deny ]] && return
    say "installing cargo-deny $version into $prefix"
    if command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "cargo-deny==$version"
    else
        cargo install --quiet --root "$prefix" cargo-deny --version "$version" --locked
    fi
}

# Puts Caddy on the PATH: conda-forge's if micromamba is there, and otherwise Debian's, which is older.
install_caddy() {
    local version=2.11.2
    local prefix=$tools/caddy-$version
    PATH=$prefix/bin:$PATH
    if [[ ! -x $prefix/bin/caddy ]] && command -v micromamba >/dev/null; then
        say "installing Caddy $version into $prefix"
        micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "caddy==$version"
    fi
    need caddy=caddy
}

# Makes the folder $run. When the script ends, that goes, with everything that `start` started.
begin_run() {
    run=$(mktemp -d -t linkmill.XXXXXX)
    declare -gA pids=()
    taken_ports=()
    trap end_run EXIT
    trap 'exit 129' HUP
    trap 'exit 130' INT
    trap 'exit 143' TERM
}

end_run() {
    # Their data is thrown away, so they need no time to stop.
    if ((${#pids[@]})); then
        kill -KILL "${pids[@]}" || true
        wait "${pids[@]}" || true
    fi 2>/dev/null
    rm -rf "$run"
}

# start NAME COMMAND...: runs it in the background, with a log. It dies with this script, however that ends.
start() {
    setsid setpriv --pdeathsig KILL "${@:2}" </dev/null >"$run/$1.log" 2>&1 &
    pids[$1]=$!
}

# pick_ports VARIABLE...: sets each to a free port, below those that the kernel hands out itself.
pick_ports() {
    local variable port
    for variable; do
        while
            port=$((10000 + SRANDOM % 22000))
            [[ -v taken_ports[port] || -n $(ss -Htan "sport = :$port") ]]
        do :; done
        taken_ports[port]=1
        printf -v "$variable" %d "$port"
    done
}

# await NAME PORT: waits until that process listens on the port, or shows its log and fails.
await() {
    local deadline=$((SECONDS + 180))
    until [[ $(ss -Hltnp "sport = :$2") == *"pid=${pids[$1]},"* ]]; do
        if ((SECONDS > deadline)) || ! kill -0 "${pids[$1]}" 2>/dev/null; then
            tail -n 40 "$run/$1.log" >&2
            fail "$1 did not start"
        fi
        sleep 0.2
    done
}

# Writes ca.pem, and server.pem and server.key for 127.0.0.1.
make_certificates() {
    local new=(openssl req -x509 -days 30 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)
    {
        "${new[@]}" -subj "/CN=linkmill test CA" -keyout "$run/ca.key" -out "$run/ca.pem" &&
            "${new[@]}" -subj /CN=localhost -keyout "$run/server.key" -out "$run/server.pem" \
                -CA "$run/ca.pem" -CAkey "$run/ca.key" \
                -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,DNS:localhost
    } 2>"$run/openssl.log" || fail "$(<"$run/openssl.log")"
}

# start_rabbitmq PORT TLS_PORT PASSWORD
start_rabbitmq() {
    local epmd_port node_port
    pick_ports epmd_port node_port
    start epmd epmd -address 127.0.0.1 -port "$epmd_port"
    await epmd "$epmd_port"
    start rabbitmq "$root/scripts/rabbitmq-node" "$run/rabbitmq" "$epmd_port" "$node_port" \
        "listeners.tcp.1 = 127.0.0.1:$1" "listeners.ssl.1 = 127.0.0.1:$2" \
        "ssl_options.cacertfile = $run/ca.pem" "ssl_options.certfile = $run/server.pem" \
        "ssl_options.keyfile = $run/server.key" "ssl_options.verify = verify_none" \
        "ssl_options.fail_if_no_peer_cert = false" "default_user = linkmill" "default_pass = $3"
}

# Starts DynamoDB, RabbitMQ and Redis, and exports their addresses.
start_services() {
    local dynamodb amqp amqps redis rediss password
    install_services
    begin_run
    make_certificates
    pick_ports dynamodb amqp amqps redis rediss
    password=p$(openssl rand -hex 12)

    start_rabbitmq "$amqp" "$amqps" "$password"
    # In memory unless asked: on a file it syncs for every statement, and tests would mostly wait for that.
    start dynamodb dynoxide --host 127.0.0.1 --port "$dynamodb" \
        ${LINKMILL_TEST_DYNAMODB_ON_DISK:+--db-path "$run/dynamodb.sqlite"}
    start redis redis-server --bind 127.0.0.1 --port "$redis" --requirepass "$password" --dir "$run" --save '' \
        --tls-port "$rediss" --tls-cert-file "$run/server.pem" --tls-key-file "$run/server.key" --tls-auth-clients no
    await dynamodb "$dynamodb"
    await redis "$redis"
    await rabbitmq "$amqp"
    await rabbitmq "$amqps"

    export LINKMILL_TEST_DYNAMODB_URL=http://127.0.0.1:$dynamodb
    export LINKMILL_TEST_AMQP_URL=amqp://linkmill:$password@127.0.0.1:$amqp/%2f
    export LINKMILL_TEST_AMQPS_URL=amqps://linkmill:$password@127.0.0.1:$amqps/%2f
    export LINKMILL_TEST_REDIS_URL=redis://:$password@127.0.0.1:$redis
    export LINKMILL_TEST_REDISS_URL=rediss://:$password@127.0.0.1:$rediss
    export LINKMILL_TEST_CA_FILE=$run/ca.pem

    # Whatever account this shell is set up for, the AWS SDK must find only the private server.
    unset "${!AWS_@}"
    export AWS_ENDPOINT_URL=$LINKMILL_TEST_DYNAMODB_URL AWS_REGION=us-east-1
    export AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_EC2_METADATA_DISABLED=true
    export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
}

cd_root() { cd "$root"; }
