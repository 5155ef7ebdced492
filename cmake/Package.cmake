# The program and what it finds beside itself go in lib/assay. bin/assay is a link to it.
set(home lib/assay)
install(TARGETS assay RUNTIME DESTINATION ${home})
install(TARGETS script_runner workbook_reader RUNTIME DESTINATION ${home}/lib)
set(runtime ${PROJECT_SOURCE_DIR}/deps/runtime/node_modules)
install(FILES ${runtime}/@chdb/lib-linux-x64-gnu/libchdb.so DESTINATION ${home}/lib)
install(FILES ${runtime}/vega-datasets/data/flights-3m.parquet DESTINATION ${home}/demo
        RENAME flights.parquet)
install(FILES ${runtime}/vega-datasets/data/airports.csv DESTINATION ${home}/demo)
install(DIRECTORY examples/flights/ DESTINATION ${home}/demo-model)

# mcp-clickhouse stays off the PATH, where it would hide the original.
install(CODE [[
  set(root $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX})
  file(MAKE_DIRECTORY ${root}/bin)
  file(CREATE_LINK ../lib/assay/assay ${root}/bin/assay SYMBOLIC)
  file(CREATE_LINK assay ${root}/lib/assay/mcp-clickhouse SYMBOLIC)
]])

install(FILES deploy/assay.service DESTINATION lib/systemd/system)
install(FILES deploy/sysusers.conf DESTINATION lib/sysusers.d RENAME assay.conf)

set(notices ${PROJECT_BINARY_DIR}/THIRD-PARTY-NOTICES)
add_custom_target(notices COMMAND node ${PROJECT_SOURCE_DIR}/scripts/notices.mjs ${notices} $<TARGET_FILE:assay>)
add_dependencies(notices assay)
install(FILES README.md CHANGELOG.md LICENSE Dockerfile DESTINATION share/doc/assay)
# Of a package's documents, slim images keep only the one of this name.
install(FILES ${notices} DESTINATION share/doc/assay RENAME copyright)
install(DIRECTORY docs deploy examples DESTINATION share/doc/assay)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME assay-${PROJECT_VERSION}-debian12-x86_64)
set(CPACK_PACKAGE_CONTACT "The assay project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Governed, read-only warehouse access for AI assistants")
set(CPACK_PACKAGE_DESCRIPTION
    "An MCP server for ClickHouse, PostgreSQL and data files. Every statement is\nguarded and audited, and every number has a receipt.")
set(CPACK_STRIP_FILES ON)
set(CPACK_THREADS 0)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, poppler-utils, tzdata")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/deb/postinst
                                       ${PROJECT_SOURCE_DIR}/cmake/deb/prerm)
include(CPack)
