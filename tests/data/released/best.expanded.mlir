builtin.module {
  func.func @best(%src: !hist.tile<1x6xui8>) -> (!hist.tile<1x2xui8>, !hist.tile<1x2xsi64>) {
    %k = arith.constant 2 : index
    %0 = hist.histogram %src byte 0 : (!hist.tile<1x6xui8>) -> !hist.tile<1x256xui32>
    %1, %2 = hist.find_bin %0, %k largest : (!hist.tile<1x256xui32>, index) -> (!hist.tile<1x1xui64>, !hist.tile<1x1xui64>)
    %v, %i = hist.collect %src, %1, %2, %k largest : (!hist.tile<1x6xui8>, !hist.tile<1x1xui64>, !hist.tile<1x1xui64>, index) -> (!hist.tile<1x2xui8>, !hist.tile<1x2xsi64>)
    func.return %v, %i : !hist.tile<1x2xui8>, !hist.tile<1x2xsi64>
  }
}
