// JavaScriptCore alone lacks these two, and MiniJinja's bindings need them as they load.

class TextEncoder {
  encode(text: string): Uint8Array {
    return Uint8Array.from(unescape(encodeURIComponent(text)), (byte) => byte.charCodeAt(0));
  }
}

class TextDecoder {
  decode(bytes = new Uint8Array()): string {
    const letters = Array.from(bytes, (byte) => String.fromCharCode(byte));
    return decodeURIComponent(escape(letters.join("")));
  }
}

Object.assign(globalThis, { TextEncoder, TextDecoder });
