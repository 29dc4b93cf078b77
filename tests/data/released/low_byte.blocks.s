// LinxISA 0.56
.text

// @argument src: 2x128xui16
// @argument idx: 2x1xui8
// @result result0: 2x256xui32
.globl low_byte
low_byte:
  C.BSTART.STD                                       // 0000: 00 08
    addi zero, 1, ->x0                               // 0002: 15 0a 10 00
  BSTART.TMA TLOAD, U8                               // 0006: 81 11 01 d8
    B.DATR NORM.normal, Null                         // 000a: 23 10 f0 19
    C.B.DIMI 1, ->lb0                                // 000e: 7c 00
    C.B.DIMI 2, ->lb1                                // 0010: bc 40
    C.B.DIMI 4, ->lb2                                // 0012: 3c 81
    B.IOT [], last, ->u<256B>                        // 0014: 93 60 0a 00
    B.IOR [a1,x0],[]                                 // 0018: 13 80 41 01
  BSTART.TMA TLOAD, U16                              // 001c: 81 11 01 d0
    B.DATR NORM.normal, Null                         // 0020: 23 10 f0 19
    C.B.DIMI 128, ->lb0                              // 0024: 3c 20
    C.B.DIMI 2, ->lb1                                // 0026: bc 40
    C.B.DIMI 128, ->lb2                              // 0028: 3c a0
    B.IOT [], last, ->t<512B>                        // 002a: 13 e0 0a 00
    B.IOR [a0],[]                                    // 002e: 13 00 01 00
  BSTART.TEPL THISTOGRAM, U16                        // 0032: 81 91 81 d6
    B.DATR U32, Byte0, Null                          // 0036: 23 10 90 19
    C.B.DIMI 128, ->lb0                              // 003a: 3c 20
    C.B.DIMI 2, ->lb1                                // 003c: bc 40
    C.B.DIMI 128, ->lb2                              // 003e: 3c a0
    B.IOT [t#1, u#1], last, ->m<2KB>                 // 0040: 13 c1 0b 40
  BSTART.TMA TSTORE, U32                             // 0044: 81 11 11 c8
    B.DATR NORM.normal, Null                         // 0048: 23 10 f0 19
    B.DIM zero, 256, ->lb0                           // 004c: 43 00 00 10
    C.B.DIMI 2, ->lb1                                // 0050: bc 40
    B.DIM zero, 256, ->lb2                           // 0052: 43 20 00 10
    B.IOT [m#1], last                                // 0056: 93 53 08 02
    B.IOR [a2],[]                                    // 005a: 13 00 02 00
  C.BSTART.STD RET                                   // 005e: 00 38
    c.setc.tgt ra                                    // 0060: 9c 02
  C.BSTOP                                            // 0062: 00 00
