# Each target first installs what it needs and lacks.
.DEFAULT_GOAL := assay
.PHONY: assay demo install package test unit-tests sanitized sanitize stress fuzz format lint bench docs snapshots clean
.NOTPARALLEL:

CONFIGURE := cmake -S . -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache --log-level=WARNING
# Lets checkouts in different folders share compiled objects.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
# Lets it keep what was compiled with the precompiled header, and hash that header only once.
export CCACHE_SLOPPINESS := pch_defines,time_macros
export CCACHE_INODECACHE := 1

assay:
	@scripts/install build
	@test -f build/build.ninja || $(CONFIGURE) -B build
	@test -f build/assay || echo "Building build/assay, which takes about six minutes on two cores"
	@ninja -C build assay

demo: assay
	@echo
	@build/assay demo

PREFIX ?= /usr/local
install: assay
	@ninja -C build notices
	@cmake --install build --strip --prefix "$(abspath $(PREFIX))" >/dev/null
	@echo "Installed $(DESTDIR)$(abspath $(PREFIX))/bin/assay"

package: assay
	@scripts/install package
	@ninja -C build notices
	@cpack --config build/CPackConfig.cmake -B build/package
	@mkdir -p dist
	@mv build/package/*.deb build/package/*.tar.gz dist/
	@rm -rf build/package
	@ls dist/*

CONFIGURE_TESTS := grep -qs ASSAY_TESTS:BOOL=ON build/CMakeCache.txt || $(CONFIGURE) -B build -DASSAY_TESTS=ON

# `make test ONLY="alerts reports"` runs the tests of those features.
test:
	@scripts/test --check $(ONLY)
	@scripts/install build test
	@$(CONFIGURE_TESTS)
	@scripts/test $(ONLY)

unit-tests: assay
	@scripts/install test
	@$(CONFIGURE_TESTS)
	@echo "Building and running the unit tests"
	@ninja -C build unit_tests
	@ctest --test-dir build --output-on-failure --no-tests=error --parallel 2

SANITIZED := ASSAY_PROGRAM=$(CURDIR)/build/sanitize/assay
sanitized: assay
	@scripts/install test
	@ninja -C build clickhouse_server
	@$(CONFIGURE) -B build/sanitize -DASSAY_TESTS=ON -DASSAY_SANITIZE=ON -DASSAY_PROGRAM=$(CURDIR)/build/assay
	@echo "Building the program and its unit tests under ASan and UBSan"
	@ninja -C build/sanitize assay unit_tests

sanitize: sanitized
	@ctest --test-dir build/sanitize --output-on-failure --no-tests=error --parallel 2
	@$(SANITIZED) npm --prefix tests/e2e run every-tool

# The folders in tests/unit whose tests run several threads.
THREADED := base features/evm/scans platform/store/postgres query/engine/embedded query/files query/warehouse server/mcp

# The long forms of the tests, the oldest and newest PostgreSQL, and each sanitizer.
stress: sanitized
	@scripts/install stress
	@ASSAY_STRESS=full npm --prefix tests/e2e run stress
	@for version in 13 18; do \
	  ASSAY_POSTGRES_BIN=$(CURDIR)/deps/.postgres-$$version/bin npm --prefix tests/e2e run postgres || exit 1; \
	done
	@$(SANITIZED) npm --prefix tests/e2e test
	@$(CONFIGURE) -B build/threads -DASSAY_TESTS=ON -DASSAY_THREAD_SANITIZE=ON -DASSAY_PROGRAM=$(CURDIR)/build/assay
	@echo "Building and running the tests of concurrency under ThreadSanitizer"
	@ninja -C build/threads assay $(subst /,_,$(THREADED:=_test))
	@ctest --test-dir build/threads --output-on-failure --no-tests=error -R "^($$(echo $(THREADED) | tr ' ' '|'))$$"
	@ASSAY_STRESS=threads ASSAY_PROGRAM=$(CURDIR)/build/threads/assay npm --prefix tests/e2e run soak

FUZZ_SECONDS ?= 300
fuzz:
	@scripts/install build fuzz
	@$(CONFIGURE) -B build/fuzz -DASSAY_FUZZ=ON -DCMAKE_CXX_COMPILER=clang++-19
	@ninja -C build/fuzz fuzzers
	@scripts/fuzz build/fuzz $(FUZZ_SECONDS) $(TARGETS)

format:
	@scripts/install format
	@clang-format-19 -i $(wildcard $(shell git ls-files --cached --others --exclude-standard '*.cpp' '*.h'))
	@scripts/format-ts --write

lint:
	@scripts/install build test lint
	@$(CONFIGURE) -B build/lint -DASSAY_TESTS=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
	@scripts/lint-cpp build/lint
	@scripts/lint-ts

bench: export ASSAY_REFERENCE_DATA ?= $(realpath ../shared/data)
bench: assay
	@scripts/install bench
	@ninja -C build bare_chdb clickhouse_server
	@npm --prefix bench run --silent bench

docs: assay
	build/assay reference tools > build/tools.md && mv build/tools.md docs/
	build/assay reference settings > build/settings.md && mv build/settings.md docs/
	build/assay reference schema > build/assay.schema.json && mv build/assay.schema.json docs/
	build/assay reference policy-schema > build/policy.schema.json && mv build/policy.schema.json docs/

snapshots: assay
	@scripts/install test
	cd tests/e2e && ASSAY_UPDATE_SNAPSHOTS=1 node --import tsx --test --test-reporter=spec mcp/snapshots.test.ts

clean:
	rm -rf build
