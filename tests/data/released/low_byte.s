// LinxISA 0.56
.text

// @argument src: 2x128xui16
// @argument idx: 2x1xui8
// @result result0: 2x256xui32
.globl low_byte
low_byte:
  C.BSTART.STD
    addi zero, 1, ->x0
  BSTART.TMA TLOAD, U8
    B.DATR NORM.normal, Null
    C.B.DIMI 1, ->lb0
    C.B.DIMI 2, ->lb1
    C.B.DIMI 4, ->lb2
    B.IOT [], last, ->u<256B>
    B.IOR [a1,x0],[]
  BSTART.TMA TLOAD, U16
    B.DATR NORM.normal, Null
    C.B.DIMI 128, ->lb0
    C.B.DIMI 2, ->lb1
    C.B.DIMI 128, ->lb2
    B.IOT [], last, ->t<512B>
    B.IOR [a0],[]
  THISTOGRAM <LB0:128, LB1:2, LB2:128, u16, u32, Byte0>, T#1, U#1, ->M<2KB>
  BSTART.TMA TSTORE, U32
    B.DATR NORM.normal, Null
    B.DIM zero, 256, ->lb0
    C.B.DIMI 2, ->lb1
    B.DIM zero, 256, ->lb2
    B.IOT [m#1], last
    B.IOR [a2],[]
  C.BSTART.STD RET
    c.setc.tgt ra
  C.BSTOP
