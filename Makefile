# Each target first installs what it needs and lacks.
.DEFAULT_GOAL := assay
.PHONY: assay demo test unit-tests sanitize lint bench docs clean
.NOTPARALLEL:

CONFIGURE := cmake -S . -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache --log-level=WARNING
# Lets checkouts in different folders share compiled objects.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1

assay:
	@scripts/install build
	@test -f build/build.ninja || $(CONFIGURE) -B build
	@echo "Building build/assay (a few minutes the first time)"
	@ninja -C build assay

demo: assay
	@echo
	@build/assay demo

test: unit-tests
	@ninja -C build clickhouse_server
	@echo "Running the end-to-end tests"
	@npm --prefix tests/e2e test

unit-tests: assay
	@scripts/install test
	@grep -qs ASSAY_TESTS:BOOL=ON build/CMakeCache.txt || $(CONFIGURE) -B build -DASSAY_TESTS=ON
	@echo "Building and running the unit tests"
	@ninja -C build unit_tests
	@ctest --test-dir build --output-on-failure --no-tests=error --parallel 2

# The engine process is the plain build/assay: ClickHouse brings an allocator of its own.
sanitize: assay
	@scripts/install test
	@$(CONFIGURE) -B build/sanitize -DASSAY_TESTS=ON -DASSAY_SANITIZE=ON -DASSAY_PROGRAM=$(CURDIR)/build/assay
	@echo "Building and running the unit tests under ASan and UBSan"
	@ninja -C build/sanitize unit_tests
	@ctest --test-dir build/sanitize --output-on-failure --no-tests=error --parallel 2

lint:
	@scripts/install build test lint
	@$(CONFIGURE) -B build -DASSAY_TESTS=ON
	@scripts/lint-cpp build
	@scripts/lint-ts

bench: export ASSAY_REFERENCE_DATA ?= $(realpath ../shared/data)
bench: assay
	@scripts/install bench
	@ninja -C build bare_chdb clickhouse_server
	@npm --prefix bench run --silent bench

docs: assay
	build/assay reference tools > docs/tools.md
	build/assay reference settings > docs/settings.md

clean:
	rm -rf build
