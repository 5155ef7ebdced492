import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { isIP } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Paths of PEM files. */
export interface Identity {
  certificate: string;
  key: string;
}

export interface Certificates {
  /** The path of the certificate that signed the other two. */
  authority: string;
  server: Identity;
  client: Identity;
  close(): void;
}

/** A new authority, in a temporary folder. The server's certificate is for `serverName` alone: a host name or an address. */
export function makeCertificates(serverName = "localhost", clientName = "admin"): Certificates {
  const folder = mkdtempSync(join(tmpdir(), "assay-certificates-"));
  const make = (file: string, name: string, extensions: string[], signer?: Identity): Identity => {
    const identity = { certificate: join(folder, `${file}.crt`), key: join(folder, `${file}.key`) };
    const args = [
      [
        "req",
        "-x509",
        "-config",
        "/dev/null",
        "-days",
        "2",
        "-subj",
        `/CN=${name}`,
        "-out",
        identity.certificate,
      ],
      ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", identity.key],
      extensions.flatMap((extension) => ["-addext", extension]),
      signer ? ["-CA", signer.certificate, "-CAkey", signer.key] : [],
    ];
    execFileSync("openssl", args.flat(), { stdio: "pipe" });
    return identity;
  };
  const authority = make("authority", "assay test authority", [
    "basicConstraints=critical,CA:TRUE",
    "keyUsage=keyCertSign",
  ]);
  const alternativeName = `subjectAltName=${isIP(serverName) ? "IP" : "DNS"}:${serverName}`;
  return {
    authority: authority.certificate,
    server: make("server", serverName, [alternativeName, "extendedKeyUsage=serverAuth"], authority),
    client: make("client", clientName, ["extendedKeyUsage=clientAuth"], authority),
    close() {
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
